title: Table 1
caption: Error (%) of DropNode and ShuffleNode on CIFAR-10
columns: [LeNet, ALL-CNN]
rows:
  - {label: Baseline, cells: [table2/baseline, table4/baseline], paper: [22.20, 11.65]}
  - {label: DropNode, cells: [lenet_dropnode, allcnn_dropnode], paper: [19.36, 9.27]}
  - {label: ShuffleNode, cells: [table2/cms, table4/cms], paper: [18.24, 8.70]}
