# @package _global_
defaults:
  - override /dataset: cifar10
  - override /model: vgg19
  - override /recipe: vgg
arch: >-
  conv(64,3) - conv(64,3) - MP - conv(128,3) - conv(128,3) - MP - conv(256,3) - Q(${rate}) -
  conv(256,3) - conv(256,3) - conv(256,3) - MP - conv(512,3) - Q(${rate}) - conv(512,3) -
  conv(512,3) - conv(512,3) - MP - conv(512,3) - Q(${rate}) - conv(512,3) - conv(512,3) -
  conv(512,3) - MP - FC(512) - FC(512) - FC(classes)
method: wms
rate: 0.3
augment: true
