# @package _global_
defaults:
  - /experiment/table2/cms_dropout@_here_
  - _self_
augment: true
