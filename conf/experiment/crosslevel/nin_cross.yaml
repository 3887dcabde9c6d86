# @package _global_
defaults:
  - /experiment/crosslevel/nin@_here_
  - _self_
cross_level: 0.5
