# The rate halves every 30 epochs.
defaults: [caffe]
epochs: 300
batch_size: 128
lr: 0.05
warmup: 0.05  # without it, the first steps kill most units
bias_lr: 1
drops: [0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9]
drop_factor: 0.5
fillers:
  default: {weights: msra_fan_out, bias: 0}
  fc: {weights: torch, bias: 0}
