# @package _global_
defaults:
  - /experiment/table6/dropout@_here_
  - _self_
augment: true
