# @package _global_
defaults:
  - /experiment/crosslevel_imagenette/two_branch@_here_
  - _self_
cross_level: 0.5
