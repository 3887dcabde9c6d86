# @package _global_
defaults:
  - /experiment/crosslevel/alexnet@_here_
  - _self_
cross_level: 0.5
