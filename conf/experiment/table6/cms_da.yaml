# @package _global_
defaults:
  - /experiment/table6/cms@_here_
  - _self_
augment: true
