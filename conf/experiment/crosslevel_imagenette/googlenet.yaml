# @package _global_
defaults:
  - override /dataset: imagenette
  - override /model: googlenet
  - override /recipe: imagenette
augment: true
