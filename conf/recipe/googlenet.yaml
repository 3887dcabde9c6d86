# bvlc_googlenet's quick_solver: 2,400,000 steps of 40,037 to an epoch.
defaults: [caffe]
epochs: 59.944551
batch_size: 32
weight_decay: 0.0002
bias_decay: false
schedule: sqrt
input: mean_pixel
fillers:
  default: {weights: xavier, bias: 0.2}
  classifier: {weights: xavier, bias: 0}
