# @package _global_
defaults:
  - /experiment/crosslevel_imagenette/googlenet@_here_
  - _self_
widen: 0.5
