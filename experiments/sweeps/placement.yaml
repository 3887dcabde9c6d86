caption: Which convolution of LeNet Q follows, on CIFAR-10
overrides:
  - experiment=placement/conv1,placement/conv2,table2/cms,placement/all
  - method=cms,wms
  - seed=0,1,2
  - evaluate_on=val
