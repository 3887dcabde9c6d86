# @package _global_
defaults:
  - override /dataset: mnist
  - override /model: lenet_mnist
  - override /recipe: lenet_mnist
arch: conv(32,5) - MP - conv(64,5) - Q(${rate}) - MP - FC(512) - FC(classes)
method: wms
rate: 0.3
