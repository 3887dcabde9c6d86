# @package _global_
defaults:
  - /experiment/table4/cms_da@_here_
  - _self_
cross_level: 0.5
