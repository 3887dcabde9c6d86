# @package _global_
defaults:
  - /experiment/table6/wms_cms@_here_
  - _self_
augment: true
