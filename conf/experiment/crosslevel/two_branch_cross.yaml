# @package _global_
defaults:
  - /experiment/crosslevel/two_branch@_here_
  - _self_
cross_level: 0.5
