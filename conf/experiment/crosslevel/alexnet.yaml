# @package _global_
defaults:
  - override /dataset: imagenet
  - override /model: alexnet
  - override /recipe: alexnet
augment: true
