title: Rivals, LeNet
caption: Error (%) of LeNet on CIFAR-10 with each regulariser tuned alike
note: Stochastic pooling has no strength to tune, so its trials vary the learning rate.
intervals: true
seeds: 3
rows:
  - {label: Baseline, cells: [plain]}
  - {label: Dropout, cells: [plain], overrides: [dropout=true], grid: {dropout: [0.1, 0.3, 0.5]}}
  - {label: Dropout2d, cells: [plain], overrides: [method=dropout2d], grid: {rate: [0.1, 0.2, 0.3]}}
  - {label: DropBlock, cells: [plain], overrides: [method=dropblock], grid: {rate: [0.1, 0.2, 0.3]}}
  - {label: DisturbLabel, cells: [plain], grid: {recipe.disturb_label: [0.05, 0.1, 0.2]}}
  - {label: Stochastic pooling, cells: [plain], overrides: [model.pooling=stochastic], grid: {lr: [0.005, 0.01, 0.02]}}
  - {label: Label smoothing, cells: [plain], grid: {recipe.label_smoothing: [0.05, 0.1, 0.2]}}
  - {label: Cutout, cells: [plain], grid: {recipe.cutout: [8, 12, 16]}}
  - {label: Mixup, cells: [plain], grid: {recipe.mixup: [0.1, 0.2, 1.0]}}
  - {label: CutMix, cells: [plain], grid: {recipe.cutmix: [0.1, 0.2, 1.0]}}
  - {label: WMS, cells: [plain], overrides: [method=wms], grid: {rate: [0.1, 0.2, 0.3]}}
  - {label: CMS, cells: [plain], overrides: [method=cms], grid: {rate: [0.1, 0.2, 0.3]}}
  - label: CMS + the best rival
    cells: [plain]
    on_best_of: [Dropout, Dropout2d, DropBlock, DisturbLabel, Stochastic pooling, Label smoothing, Cutout, Mixup, CutMix]
    grid: {also: ["CMS(0.1)", "CMS(0.2)", "CMS(0.3)"]}
