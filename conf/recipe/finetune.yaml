# What pretrained=true takes, unless a recipe is named. Only the new classifier has far to move.
defaults: [adamw]
epochs: 10
batch_size: 16
lr: 0.0003
classifier_lr: 30
warmup: 0.1
freeze_norm: true
