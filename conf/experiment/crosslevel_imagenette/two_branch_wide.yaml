# @package _global_
defaults:
  - /experiment/crosslevel_imagenette/two_branch@_here_
  - _self_
widen: 0.5
