# @package _global_
defaults:
  - /experiment/crosslevel/googlenet@_here_
  - _self_
widen: 0.5
