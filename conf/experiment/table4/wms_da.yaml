# @package _global_
defaults:
  - /experiment/table4/wms@_here_
  - _self_
augment: true
