# bvlc_alexnet's solver: 450,000 steps of 5,005 to an epoch, with a drop every 100,000.
defaults: [caffe]
epochs: 89.91009
batch_size: 256
bias_decay: false
drops: [0.222222222222, 0.444444444444, 0.666666666667, 0.888888888889]
input: mean_image
fillers:
  default: {weights: 0.01, bias: 0.1}  # the cross layers
  layers:
    - {weights: 0.01, bias: 0}
    - {weights: 0.01, bias: 0.1}
    - {weights: 0.01, bias: 0}
    - {weights: 0.01, bias: 0.1}
    - {weights: 0.01, bias: 0.1}
    - {weights: 0.005, bias: 0.1}
    - {weights: 0.005, bias: 0.1}
    - {weights: 0.01, bias: 0}
