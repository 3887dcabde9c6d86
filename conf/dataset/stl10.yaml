name: stl10
reader: STL10
path: null
classes: 10
shape: [3, 96, 96]
size: null
pad: 12
mirror: true
tolerance: 2.5  # points that a control may lie behind the paper
images: [5000, 8000]
fingerprint: 4bc654955d8ed428
folder: stl10_binary
files: [train_X.bin, train_y.bin, test_X.bin, test_y.bin, class_names.txt]
archives:
  - {file: stl10_binary.tar.gz, md5: 91f7769df0f17e558f3565bffb0c7dfb}
mirrors:
  - https://ai.stanford.edu/~acoates/stl10/
  - http://ai.stanford.edu/~acoates/stl10/
timeout: 30
