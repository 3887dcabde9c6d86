# @package _global_
# The Caffe model zoo's Network in Network.
defaults: [default]
arch: >-
  conv(96,11,stride=4,pad=0) - conv(96,1) - conv(96,1) - MP -
  {conv(256,5) - conv(256,1) - conv(256,1)} - MP -
  {conv(384,3) - conv(384,1) - conv(384,1)} - MP - DP -
  conv(1024,3) - conv(1024,1) - conv(classes,1) - GAP
model:
  pool_size: 3
  image_size: 256
  crop: 224
  input_shape: [3, 224, 224]
  classes: 1000
