# @package _global_
defaults: [default]
arch: conv(32,5) - MP - conv(32,5) - MP - conv(64,5) - MP - FC(64) - FC(classes)
model:
  pool_size: 3
  fc_relu: false  # as in Caffe's cifar10_quick, whose shapes these are
  dropout_ratio: 0.3
  input_shape: [3, 32, 32]
  classes: 10
