# For networks and data that no paper covers.
epochs: 30
batch_size: 64
lr: 0.01
momentum: 0.9
weight_decay: 0.0005
bias_lr: 1
bias_decay: false
schedule: cosine  # steps, sqrt or cosine
drops: []  # for steps: the shares of training at which the rate is multiplied by drop_factor
drop_factor: 0.1
warmup: 0.05
input: standardise  # standardise, whiten, mean_image or mean_pixel
fillers:
  default: {weights: msra, bias: 0}
  classifier: {weights: xavier, bias: 0}
