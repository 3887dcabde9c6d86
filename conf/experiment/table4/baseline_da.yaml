# @package _global_
defaults:
  - /experiment/table4/baseline@_here_
  - _self_
augment: true
