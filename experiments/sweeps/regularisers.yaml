caption: ShuffleNode against other spatial regularisers, for LeNet on CIFAR-10
overrides:
  - experiment=table2/cms
  - method=cms,wms,dropnode,dropout2d,dropblock
  - rate=0.1,0.3
  - seed=0,1,2
  - evaluate_on=val
