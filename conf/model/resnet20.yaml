# @package _global_
# He and others' ResNet-20 for CIFAR, with parameter-free shortcuts. Q follows the second stage.
defaults: [default]
arch: >-
  conv(16,3,bias=false) - BN -
  res[conv(16,3,bias=false) - BN - conv(16,3,bias=false) - BN] -
  res[conv(16,3,bias=false) - BN - conv(16,3,bias=false) - BN] -
  res[conv(16,3,bias=false) - BN - conv(16,3,bias=false) - BN] -
  res[conv(32,3,stride=2,bias=false) - BN - conv(32,3,bias=false) - BN] -
  res[conv(32,3,bias=false) - BN - conv(32,3,bias=false) - BN] -
  res[conv(32,3,bias=false) - BN - conv(32,3,bias=false) - BN] - Q -
  res[conv(64,3,stride=2,bias=false) - BN - conv(64,3,bias=false) - BN] -
  res[conv(64,3,bias=false) - BN - conv(64,3,bias=false) - BN] -
  res[conv(64,3,bias=false) - BN - conv(64,3,bias=false) - BN] -
  GAP - FC(classes)
method: none
model:
  input_shape: [3, 32, 32]
  classes: 10
