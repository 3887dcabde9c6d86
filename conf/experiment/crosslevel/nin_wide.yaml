# @package _global_
defaults:
  - /experiment/crosslevel/nin@_here_
  - _self_
widen: 0.5
