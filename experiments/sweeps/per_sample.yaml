caption: One draw per batch against one per sample, for LeNet on CIFAR-10
overrides:
  - experiment=table2/cms
  - method=cms,wms
  - per_sample=false,true
  - seed=0,1,2
  - evaluate_on=val
