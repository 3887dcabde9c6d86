# @package _global_
defaults:
  - /experiment/crosslevel_imagenette/alexnet@_here_
  - _self_
widen: 0.5
