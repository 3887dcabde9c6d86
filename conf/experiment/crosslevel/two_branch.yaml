# @package _global_
defaults:
  - override /dataset: imagenet
  - override /model: two_branch
  - override /recipe: googlenet
augment: true
