name: cifar10
reader: CIFAR10
path: null
classes: 10
shape: [3, 32, 32]
size: null
pad: 4
mirror: true
tolerance: 1.5  # points that a control may lie behind the paper
images: [50000, 10000]
fingerprint: a64c2cfd0b455ad0
folder: cifar-10-batches-py
files: [data_batch_1, data_batch_2, data_batch_3, data_batch_4, data_batch_5, test_batch, batches.meta]
archives:
  - {file: cifar-10-python.tar.gz, md5: c58f30108f718f92721af3b95e74349a}
mirrors:
  - https://www.cs.toronto.edu/~kriz/
  - https://dataset.bj.bcebos.com/cifar/
timeout: 30
