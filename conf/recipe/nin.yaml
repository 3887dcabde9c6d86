# The model zoo's solver: 450,000 steps of 20,019 to an epoch, with a drop every 200,000.
defaults: [caffe]
epochs: 22.478645
batch_size: 64
bias_decay: false
drops: [0.444444444444, 0.888888888889]
input: mean_image
fillers:
  default: {weights: 0.05, bias: 0}  # the cross layers
  layers:
    - {weights: 0.01, bias: 0}
    - {weights: 0.05, bias: 0}
    - {weights: 0.05, bias: 0}
    - {weights: 0.05, bias: 0}
    - {weights: 0.05, bias: 0}
    - {weights: 0.05, bias: 0}
    - {weights: 0.01, bias: 0}
    - {weights: 0.05, bias: 0}
    - {weights: 0.05, bias: 0}
    - {weights: 0.05, bias: 0}
    - {weights: 0.05, bias: 0}
    - {weights: 0.01, bias: 0}
