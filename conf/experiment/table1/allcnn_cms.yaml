# @package _global_
# The same run as table4/cms.
defaults:
  - /experiment/table4/cms@_here_
  - _self_
