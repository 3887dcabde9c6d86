# @package _global_
# The same run as table4/baseline.
defaults:
  - /experiment/table4/baseline@_here_
  - _self_
