# @package _global_
defaults:
  - /experiment/table4/baseline_da@_here_
  - _self_
widen: 0.5
