title: Cross-Level
caption: Accuracy (%) of one centre crop
columns: [Top-1, Top-5]
metrics: [top1, top5]
sizes: true
rows:
  - {label: AlexNet, cells: [alexnet, alexnet], paper: [56.48, 79.56]}
  - {label: AlexNet-Cross, cells: [alexnet_cross, alexnet_cross], paper: [57.37, 80.52]}
  - {label: AlexNet-Wide, cells: [alexnet_wide, alexnet_wide], optional: true}
  - {label: NIN, cells: [nin, nin], paper: [59.42, 81.60]}
  - {label: NIN-Cross, cells: [nin_cross, nin_cross], paper: [60.56, 82.61]}
  - {label: NIN-Wide, cells: [nin_wide, nin_wide], optional: true}
  - {label: GoogLeNet, cells: [googlenet, googlenet], paper: [68.93, 88.90]}
  - {label: GoogLeNet-Cross, cells: [googlenet_cross, googlenet_cross], paper: [70.28, 90.08]}
  - {label: GoogLeNet-Wide, cells: [googlenet_wide, googlenet_wide], optional: true}
  - {label: Two-branch, cells: [two_branch, two_branch], optional: true}
  - {label: Two-branch-Cross, cells: [two_branch_cross, two_branch_cross], paper: [68.74, 88.78]}
  - {label: Two-branch-Wide, cells: [two_branch_wide, two_branch_wide], optional: true}
