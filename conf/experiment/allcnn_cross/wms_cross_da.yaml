# @package _global_
defaults:
  - /experiment/table4/wms_da@_here_
  - _self_
cross_level: 0.5
