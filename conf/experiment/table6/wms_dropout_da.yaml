# @package _global_
defaults:
  - /experiment/table6/wms_dropout@_here_
  - _self_
augment: true
