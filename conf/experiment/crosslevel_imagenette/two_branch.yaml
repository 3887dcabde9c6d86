# @package _global_
defaults:
  - override /dataset: imagenette
  - override /model: two_branch
  - override /recipe: imagenette
augment: true
