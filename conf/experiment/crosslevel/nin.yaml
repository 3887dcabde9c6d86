# @package _global_
defaults:
  - override /dataset: imagenet
  - override /model: nin
  - override /recipe: nin
augment: true
