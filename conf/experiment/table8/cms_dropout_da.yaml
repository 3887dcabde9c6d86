# @package _global_
defaults:
  - override /dataset: stl10
  - override /model: allcnn
  - override /recipe: allcnn_stl
arch: >-
  conv(96,3) - conv(96,3) - conv(96,3,stride=2) - Q(${rate}) - DP - conv(192,3) - Q(${rate}) -
  conv(192,3) - Q(${rate}) - conv(192,3,stride=2) - Q(${rate}) - DP - conv(192,3,pad=0) -
  conv(192,1) - conv(classes,1) - GAP
method: cms
rate: 0.2
augment: true
