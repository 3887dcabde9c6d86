title: Figure 2
caption: Mean correlation between classes on MNIST; lower is better separated
columns: [Last convolution, Hidden FC]
metrics: [separation, separation_fc]
rows:
  - {label: No regulariser, cells: [table7/baseline, table7/baseline]}
  - {label: Dropout, cells: [table7/dropout, table7/dropout]}
  - {label: WMS, cells: [table7/wms, table7/wms]}
  - {label: CMS, cells: [table7/cms, table7/cms]}
