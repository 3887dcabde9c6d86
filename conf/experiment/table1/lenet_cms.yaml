# @package _global_
# The same run as table2/cms.
defaults:
  - /experiment/table2/cms@_here_
  - _self_
