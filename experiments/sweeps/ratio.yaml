caption: The shuffle ratio r, for LeNet on CIFAR-10
overrides:
  - experiment=table2/cms
  - method=cms,wms
  - rate=0.05,0.1,0.2,0.3,0.4,0.5,0.7
  - seed=0,1,2
  - evaluate_on=val
