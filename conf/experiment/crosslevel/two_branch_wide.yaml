# @package _global_
defaults:
  - /experiment/crosslevel/two_branch@_here_
  - _self_
widen: 0.5
