# @package _global_
defaults:
  - /experiment/table4/wms_cms@_here_
  - _self_
augment: true
