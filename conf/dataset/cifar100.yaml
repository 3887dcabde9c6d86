name: cifar100
reader: CIFAR100
path: null
classes: 100
shape: [3, 32, 32]
size: null
pad: 4
mirror: true
tolerance: 2.5  # points that a control may lie behind the paper
images: [50000, 10000]
fingerprint: fec8680b0d52c974
folder: cifar-100-python
files: [train, test, meta]
archives:
  - {file: cifar-100-python.tar.gz, md5: eb9058c3a382ffc7106e4002c42a8d85}
mirrors:
  - https://www.cs.toronto.edu/~kriz/
  - https://dataset.bj.bcebos.com/cifar/
timeout: 30
