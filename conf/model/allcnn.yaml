# @package _global_
defaults: [default]
arch: >-
  conv(96,3) - conv(96,3) - conv(96,3,stride=2) - conv(192,3) - conv(192,3) -
  conv(192,3,stride=2) - conv(192,3,pad=0) - conv(192,1) - conv(classes,1) - GAP
model:
  input_shape: [3, 32, 32]
  classes: 10
