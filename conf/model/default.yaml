# @package _global_
model:
  pad: same  # or a number
  pool_size: 2
  pool_stride: 2
  pooling: max  # stochastic turns each MP into SP
  crop: null
  class_relu: true  # whether a ReLU follows a last convolution that gives one map per class
  fc_relu: true  # whether one follows the hidden FC layers
  dropout_ratio: 0.5  # of a DP that gives none
