title: Table 7
caption: Error (%) of LeNet on MNIST
columns: [w/o DA]
rows:
  - {label: Baseline, cells: [baseline], paper: [0.92]}
  - {label: Dropout, cells: [dropout], paper: [0.75]}
  - {label: CMS, cells: [cms], paper: [0.65]}
  - {label: WMS, cells: [wms], paper: [0.74]}
  - {label: CMS + Dropout, cells: [cms_dropout], paper: [0.59]}
  - {label: WMS + Dropout, cells: [wms_dropout], paper: [0.66]}
