title: Table 5
caption: Error (%) of LeNet on CIFAR-100
columns: [w/o DA, DA]
rows:
  - {label: Baseline, cells: [baseline, baseline_da], paper: [55.95, 46.78]}
  - {label: Dropout, cells: [dropout, dropout_da], paper: [51.83, 44.24]}
  - {label: CMS, cells: [cms, cms_da], paper: [48.76, 42.38]}
  - {label: WMS, cells: [wms, wms_da], paper: [51.01, 44.02]}
  - {label: CMS + Dropout, cells: [cms_dropout, cms_dropout_da], paper: [47.89, 41.93]}
  - {label: WMS + Dropout, cells: [wms_dropout, wms_dropout_da], paper: [47.32, 40.50]}
