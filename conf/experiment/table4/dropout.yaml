# @package _global_
defaults:
  - override /dataset: cifar10
  - override /model: allcnn
  - override /recipe: allcnn
arch: >-
  conv(96,3) - conv(96,3) - conv(96,3,stride=2) - DP - conv(192,3) - conv(192,3) -
  conv(192,3,stride=2) - DP - conv(192,3,pad=0) - conv(192,1) - conv(classes,1) - GAP
