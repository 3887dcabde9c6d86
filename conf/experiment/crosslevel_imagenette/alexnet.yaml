# @package _global_
defaults:
  - override /dataset: imagenette
  - override /model: alexnet
  - override /recipe: imagenette
augment: true
