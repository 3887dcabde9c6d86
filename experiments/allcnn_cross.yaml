title: Cross-Level with ShuffleNode
caption: Error (%) of ALL-CNN on CIFAR-10, with augmentation
columns: [Plain, Cross-level, Wide]
rows:
  - {label: Baseline, cells: [table4/baseline_da, baseline_cross_da, baseline_wide_da]}
  - {label: CMS, cells: [table4/cms_da, cms_cross_da, cms_wide_da]}
  - {label: WMS, cells: [table4/wms_da, wms_cross_da, wms_wide_da]}
