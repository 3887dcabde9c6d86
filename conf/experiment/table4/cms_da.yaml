# @package _global_
defaults:
  - /experiment/table4/cms@_here_
  - _self_
augment: true
