title: Table 6
caption: Error (%) of ALL-CNN on CIFAR-100
note: The paper never defines "WMS + CMS"; here it is WMS then CMS at each site.
columns: [w/o DA, DA]
rows:
  - {label: Baseline, cells: [baseline, baseline_da], paper: [44.76, 30.98]}
  - {label: Dropout, cells: [dropout, dropout_da], paper: [33.52, 29.93]}
  - {label: WMS + CMS, cells: [wms_cms, wms_cms_da], paper: [32.61, 29.30]}
  - {label: CMS, cells: [cms, cms_da], paper: [31.45, 30.21]}
  - {label: CMS + Dropout, cells: [cms_dropout, cms_dropout_da], paper: [32.20, 29.34]}
  - {label: WMS + Dropout, cells: [wms_dropout, wms_dropout_da], paper: [30.95, 29.16]}
  - {label: WMS, cells: [wms, wms_da], optional: true}
