# @package _global_
defaults:
  - /experiment/table5/cms@_here_
  - _self_
augment: true
