# @package _global_
defaults:
  - override /dataset: imagenet
  - override /model: googlenet
  - override /recipe: googlenet
augment: true
