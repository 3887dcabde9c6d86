# @package _global_
defaults:
  - /experiment/table2/cms@_here_
  - _self_
arch: conv(32,5) - Q(${rate}) - MP - conv(32,5) - MP - conv(64,5) - MP - FC(64) - FC(classes)
