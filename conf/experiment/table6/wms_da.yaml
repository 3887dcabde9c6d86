# @package _global_
defaults:
  - /experiment/table6/wms@_here_
  - _self_
augment: true
