name: svhn
reader: SVHN
path: null
classes: 10
shape: [3, 32, 32]
size: null
pad: 4
mirror: false
images: [73257, 26032]
folder: .
files: [train_32x32.mat, test_32x32.mat]
archives:
  - {file: train_32x32.mat, md5: e26dedcc434d2e4c54c9b2d4a06d8373}
  - {file: test_32x32.mat, md5: eb5a983be6a315427106f1b164d9cef3}
mirrors:
  - http://ufldl.stanford.edu/housenumbers/
timeout: 30
