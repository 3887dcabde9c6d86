# @package _global_
# The same run as table2/baseline.
defaults:
  - /experiment/table2/baseline@_here_
  - _self_
