# @package _global_
# The same run as table2/baseline, with the site that the rows fill.
defaults:
  - /experiment/table2/cms@_here_
  - _self_
method: none
