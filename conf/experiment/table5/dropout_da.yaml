# @package _global_
defaults:
  - /experiment/table5/dropout@_here_
  - _self_
augment: true
