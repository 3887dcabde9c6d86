# @package _global_
defaults:
  - /experiment/table2/wms@_here_
  - _self_
augment: true
