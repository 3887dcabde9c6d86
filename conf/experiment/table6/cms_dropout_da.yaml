# @package _global_
defaults:
  - /experiment/table6/cms_dropout@_here_
  - _self_
augment: true
