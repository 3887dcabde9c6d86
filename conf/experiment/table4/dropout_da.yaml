# @package _global_
defaults:
  - /experiment/table4/dropout@_here_
  - _self_
augment: true
