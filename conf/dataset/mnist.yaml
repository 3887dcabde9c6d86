name: mnist
reader: MNIST
path: null
classes: 10
shape: [1, 28, 28]
size: null
pad: 2
mirror: false
tolerance: 0.2  # points that a control may lie behind the paper
images: [60000, 10000]
separation: true
fingerprint: daa148d82cb0ab6c
folder: MNIST/raw
files: [train-images-idx3-ubyte, train-labels-idx1-ubyte, t10k-images-idx3-ubyte, t10k-labels-idx1-ubyte]
archives:
  - {file: train-images-idx3-ubyte.gz, md5: f68b3c2dcbeaaa9fbdd348bbdeb94873}
  - {file: train-labels-idx1-ubyte.gz, md5: d53e105ee54ea40749a09fcbcd1e9432}
  - {file: t10k-images-idx3-ubyte.gz, md5: 9fb629c4189551a2d022fa330f9573f3}
  - {file: t10k-labels-idx1-ubyte.gz, md5: ec29112dd5afa0611ce80d1b7f02629c}
mirrors:
  - https://ossci-datasets.s3.amazonaws.com/mnist/
  - https://storage.googleapis.com/cvdf-datasets/mnist/
timeout: 30
