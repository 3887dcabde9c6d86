title: Table 3
caption: Error (%) of VGG-19 on CIFAR-10
note: The third Q site and the head are our reading of an incomplete string.
columns: [DA]
rows:
  - {label: Baseline, cells: [baseline_da], paper: [8.93]}
  - {label: Dropout, cells: [dropout_da], paper: [7.70]}
  - {label: CMS, cells: [cms_da], paper: [7.48]}
  - {label: WMS, cells: [wms_da], paper: [7.63]}
  - {label: CMS + Dropout, cells: [cms_dropout_da], paper: [6.89]}
  - {label: WMS + Dropout, cells: [wms_dropout_da], paper: [7.40]}
