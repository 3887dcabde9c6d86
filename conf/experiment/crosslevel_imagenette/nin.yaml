# @package _global_
defaults:
  - override /dataset: imagenette
  - override /model: nin
  - override /recipe: imagenette
augment: true
model:
  class_relu: false  # with ten classes, a dead class map is a tenth of the score
