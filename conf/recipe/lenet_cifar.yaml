defaults: [lenet_mnist]
epochs: 140
batch_size: 100
weight_decay: 0.002
