title: Six-way comparison, tuned
caption: Error (%)
columns: [Error]
intervals: true
seeds: 3
rows:
  - {label: Baseline, overrides: [method=none, dropout=false]}
  - {label: Dropout, overrides: [method=none, dropout=true], grid: {dropout: [0.1, 0.3, 0.5]}}
  - {label: CMS, overrides: [method=cms, dropout=false], grid: &rates {rate: [0.1, 0.2, 0.3]}}
  - {label: WMS, overrides: [method=wms, dropout=false], grid: *rates}
  - {label: CMS + Dropout, on_best_of: [Dropout], overrides: [method=cms], grid: *rates}
  - {label: WMS + Dropout, on_best_of: [Dropout], overrides: [method=wms], grid: *rates}
