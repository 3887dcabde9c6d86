# @package _global_
defaults:
  - /experiment/table5/wms@_here_
  - _self_
augment: true
