# What Caffe's solvers share; the papers' recipes build on it.
defaults: [default]
bias_lr: 2
bias_decay: true
schedule: steps
warmup: 0
fillers:
  default: {weights: xavier, bias: 0}
  classifier: null
