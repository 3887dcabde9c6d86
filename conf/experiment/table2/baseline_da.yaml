# @package _global_
defaults:
  - /experiment/table2/baseline@_here_
  - _self_
augment: true
