# @package _global_
defaults:
  - /experiment/crosslevel_imagenette/nin@_here_
  - _self_
widen: 0.5
