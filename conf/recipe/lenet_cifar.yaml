defaults: [lenet_mnist]
epochs: 140
batch_size: 100
