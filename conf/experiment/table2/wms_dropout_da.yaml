# @package _global_
defaults:
  - /experiment/table2/wms_dropout@_here_
  - _self_
augment: true
