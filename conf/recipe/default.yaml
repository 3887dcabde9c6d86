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
optimizer: sgd  # sgd, nesterov or adamw, which reads momentum as its first beta
classifier_lr: 1  # the last layer's multiple of the rate
freeze_norm: false  # batch norm keeps the statistics that it starts with
clip_norm: null  # the largest norm of the whole gradient
label_smoothing: 0
disturb_label: 0  # the share of labels that are drawn anew at each step
cutout: 0  # the side of the square, in pixels
mixup: 0  # alpha
cutmix: 0  # alpha
fillers:
  default: {weights: msra, bias: 0}
  classifier: {weights: xavier, bias: 0}
