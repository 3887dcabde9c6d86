# 64,000 steps of 391 to an epoch, with drops after a half and three quarters.
defaults: [default]
epochs: 164
batch_size: 128
lr: 0.1
weight_decay: 0.0001
bias_decay: true
schedule: steps
drops: [0.5, 0.75]
warmup: 0
