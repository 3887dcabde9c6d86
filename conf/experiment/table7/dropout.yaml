# @package _global_
defaults:
  - override /dataset: mnist
  - override /model: lenet_mnist
  - override /recipe: lenet_mnist
arch: conv(32,5) - MP - conv(64,5) - MP - FC(512) - DP - FC(classes)
