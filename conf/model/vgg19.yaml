# @package _global_
defaults: [default]
arch: >-
  conv(64,3) - conv(64,3) - MP - conv(128,3) - conv(128,3) - MP - conv(256,3) - conv(256,3) -
  conv(256,3) - conv(256,3) - MP - conv(512,3) - conv(512,3) - conv(512,3) - conv(512,3) - MP -
  conv(512,3) - conv(512,3) - conv(512,3) - conv(512,3) - MP - FC(512) - FC(512) - FC(classes)
model:
  input_shape: [3, 32, 32]
  classes: 10
