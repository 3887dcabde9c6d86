title: Table 2
caption: Error (%) of LeNet on CIFAR-10
columns: [w/o DA, DA]
rows:
  - {label: Baseline, cells: [baseline, baseline_da], paper: [22.20, 15.90]}
  - {label: Dropout, cells: [dropout, dropout_da], paper: [20.40, 14.99]}
  - {label: CMS, cells: [cms, cms_da], paper: [18.24, 14.51]}
  - {label: WMS, cells: [wms, wms_da], paper: [19.76, 14.78]}
  - {label: CMS + Dropout, cells: [cms_dropout, cms_dropout_da], paper: [16.89, 14.31]}
  - {label: WMS + Dropout, cells: [wms_dropout, wms_dropout_da], paper: [18.99, 14.90]}
