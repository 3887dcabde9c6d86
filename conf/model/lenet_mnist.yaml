# @package _global_
defaults: [default]
arch: conv(32,5) - MP - conv(64,5) - MP - FC(512) - FC(classes)
model:
  pad: 0
  input_shape: [1, 28, 28]
  classes: 10
