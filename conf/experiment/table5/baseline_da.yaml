# @package _global_
defaults:
  - /experiment/table5/baseline@_here_
  - _self_
augment: true
