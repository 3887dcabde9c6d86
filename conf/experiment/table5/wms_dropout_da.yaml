# @package _global_
defaults:
  - /experiment/table5/wms_dropout@_here_
  - _self_
augment: true
