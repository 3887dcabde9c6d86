# @package _global_
defaults:
  - override /dataset: cifar10
  - override /model: resnet20
  - override /recipe: resnet
augment: true
