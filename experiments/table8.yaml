title: Table 8
caption: Error (%) of ALL-CNN on STL-10
note: Our copy of the paper lacks this table's row labels; those of its third and fourth figures are uncertain.
columns: [DA]
rows:
  - {label: Baseline, cells: [baseline_da], paper: [21.59]}
  - {label: Dropout, cells: [dropout_da], paper: [19.41]}
  - {label: CMS, cells: [cms_da], paper: [18.85]}
  - {label: WMS, cells: [wms_da], paper: [18.25]}
  - {label: CMS + Dropout, cells: [cms_dropout_da], paper: [17.88]}
  - {label: WMS + Dropout, cells: [wms_dropout_da], paper: [18.09]}
