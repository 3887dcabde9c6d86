# @package _global_
model:
  pad: same  # or a number
  pool_size: 2
  pool_stride: 2
  crop: null
  class_relu: true  # whether a ReLU follows a last convolution that gives one map per class
