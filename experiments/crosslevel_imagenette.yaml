title: Cross-Level
caption: Accuracy (%) of one centre crop
note: Ten classes and a schedule of our own; these are not ImageNet figures.
columns: [Top-1, Top-5]
metrics: [top1, top5]
sizes: true
rows:
  - {label: AlexNet, cells: [alexnet, alexnet]}
  - {label: AlexNet-Cross, cells: [alexnet_cross, alexnet_cross]}
  - {label: AlexNet-Wide, cells: [alexnet_wide, alexnet_wide], optional: true}
  - {label: NIN, cells: [nin, nin]}
  - {label: NIN-Cross, cells: [nin_cross, nin_cross]}
  - {label: NIN-Wide, cells: [nin_wide, nin_wide], optional: true}
  - {label: GoogLeNet, cells: [googlenet, googlenet]}
  - {label: GoogLeNet-Cross, cells: [googlenet_cross, googlenet_cross]}
  - {label: GoogLeNet-Wide, cells: [googlenet_wide, googlenet_wide], optional: true}
  - {label: Two-branch, cells: [two_branch, two_branch], optional: true}
  - {label: Two-branch-Cross, cells: [two_branch_cross, two_branch_cross]}
  - {label: Two-branch-Wide, cells: [two_branch_wide, two_branch_wide], optional: true}
