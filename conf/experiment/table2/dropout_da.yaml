# @package _global_
defaults:
  - /experiment/table2/dropout@_here_
  - _self_
augment: true
