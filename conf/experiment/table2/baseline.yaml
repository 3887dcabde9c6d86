# @package _global_
defaults:
  - override /dataset: cifar10
  - override /model: lenet_cifar
  - override /recipe: lenet_cifar
arch: conv(32,5) - MP - conv(32,5) - MP - conv(64,5) - MP - FC(64) - FC(classes)
