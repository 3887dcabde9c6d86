# @package _global_
defaults:
  - /experiment/table2/cms@_here_
  - _self_
augment: true
