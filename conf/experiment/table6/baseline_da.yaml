# @package _global_
defaults:
  - /experiment/table6/baseline@_here_
  - _self_
augment: true
