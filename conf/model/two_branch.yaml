# @package _global_
# GoogLeNet with only the 1x1 and 3x3 branches.
defaults: [default]
arch: >-
  conv(64,7,stride=2) - MP - LRN - conv(64,1) - conv(192,3) - LRN - MP - {
  [conv(64,1) | conv(96,1) - conv(128,3)] -
  [conv(128,1) | conv(128,1) - conv(192,3)] -
  MP -
  [conv(192,1) | conv(96,1) - conv(208,3)] -
  aux(0.3)[AP(5,stride=3) - conv(128,1) - FC(1024) - DP(0.7) - FC(classes)] -
  [conv(160,1) | conv(112,1) - conv(224,3)] -
  [conv(128,1) | conv(128,1) - conv(256,3)] -
  [conv(112,1) | conv(144,1) - conv(288,3)] -
  aux(0.3)[AP(5,stride=3) - conv(128,1) - FC(1024) - DP(0.7) - FC(classes)] -
  [conv(256,1) | conv(160,1) - conv(320,3)] -
  MP -
  [conv(256,1) | conv(160,1) - conv(320,3)] -
  [conv(384,1) | conv(192,1) - conv(384,3)]
  } - GAP - DP(0.4) - FC(classes)
model:
  pool_size: 3
  image_size: 256
  crop: 224
  input_shape: [3, 224, 224]
  classes: 1000
