# cifar10_quick's fillers, input scale, rate and decay.
defaults: [lenet_cifar]
lr: 0.001
weight_decay: 0.004
input: mean_image
fillers:
  layers:
    - {weights: 0.0001, bias: 0}
    - {weights: 0.01, bias: 0}
    - {weights: 0.01, bias: 0}
    - {weights: 0.1, bias: 0}
    - {weights: 0.1, bias: 0}
