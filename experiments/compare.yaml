title: Six-way comparison
caption: Error (%)
columns: [Error]
intervals: true
seeds: 3
rows:
  - {label: Baseline, overrides: [method=none, dropout=false]}
  - {label: Dropout, overrides: [method=none, dropout=true]}
  - {label: CMS, overrides: [method=cms, dropout=false]}
  - {label: WMS, overrides: [method=wms, dropout=false]}
  - {label: CMS + Dropout, overrides: [method=cms, dropout=true]}
  - {label: WMS + Dropout, overrides: [method=wms, dropout=true]}
