# @package _global_
defaults:
  - /experiment/table4/cms_dropout@_here_
  - _self_
augment: true
