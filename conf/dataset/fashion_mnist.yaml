name: fashion_mnist
reader: FashionMNIST
path: null
classes: 10
shape: [1, 28, 28]
size: null
pad: 2
mirror: true
images: [60000, 10000]
fingerprint: fffc1e89e7daa239
folder: FashionMNIST/raw
files: [train-images-idx3-ubyte, train-labels-idx1-ubyte, t10k-images-idx3-ubyte, t10k-labels-idx1-ubyte]
archives:
  - {file: train-images-idx3-ubyte.gz, md5: 8d4fb7e6c68d591d4c3dfef9ec88bf0d}
  - {file: train-labels-idx1-ubyte.gz, md5: 25c81989df183df01b3e8a0aad5dffbe}
  - {file: t10k-images-idx3-ubyte.gz, md5: bef4ecab320f06d8554ea6380940ec79}
  - {file: t10k-labels-idx1-ubyte.gz, md5: bb300cfdad3c16e7a12a480ee83cd310}
mirrors:
  - http://fashion-mnist.s3-website.eu-central-1.amazonaws.com/
  - https://storage.googleapis.com/tensorflow/tf-keras-datasets/
timeout: 30
