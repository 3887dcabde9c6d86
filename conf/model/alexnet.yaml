# @package _global_
# Caffe's bvlc_alexnet.
defaults: [default]
arch: >-
  conv(96,11,stride=4,pad=0) - LRN - MP - conv(256,5,groups=2) - LRN - MP -
  {conv(384,3) - conv(384,3,groups=2) - conv(256,3,groups=2)} - MP -
  FC(4096) - DP - FC(4096) - DP - FC(classes)
model:
  pool_size: 3
  image_size: 256
  crop: 227
  input_shape: [3, 227, 227]
  classes: 1000
