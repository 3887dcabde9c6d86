title: Table 4
caption: Error (%) of ALL-CNN on CIFAR-10
note: The paper never defines "WMS + CMS"; here it is WMS then CMS at each site.
columns: [w/o DA, DA]
rows:
  - {label: Baseline, cells: [baseline, baseline_da], paper: [11.65, 7.95]}
  - {label: Dropout, cells: [dropout, dropout_da], paper: [10.02, 6.75]}
  - {label: WMS + CMS, cells: [wms_cms, wms_cms_da], paper: [8.68, 6.66]}
  - {label: CMS, cells: [cms, cms_da], paper: [8.70, 6.73]}
  - {label: CMS + Dropout, cells: [cms_dropout, cms_dropout_da], paper: [8.50, 6.69]}
  - {label: WMS + Dropout, cells: [wms_dropout, wms_dropout_da], paper: [8.76, 6.60]}
  - {label: WMS, cells: [wms, wms_da], optional: true}
