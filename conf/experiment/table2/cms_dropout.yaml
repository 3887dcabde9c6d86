# @package _global_
defaults:
  - override /dataset: cifar10
  - override /model: lenet_cifar
  - override /recipe: lenet_cifar
arch: conv(32,5) - MP - conv(32,5) - MP - conv(64,5) - Q(${rate}) - MP - FC(64) - DP - FC(classes)
method: cms
rate: 0.3
