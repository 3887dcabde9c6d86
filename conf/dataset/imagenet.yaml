name: imagenet
reader: imagenet
path: null
classes: 1000
shape: [3, 256, 256]
size: null
pad: null
mirror: true
tolerance: 2.5  # points that a control may lie behind the paper
images: [1281167, 50000]
folder: imagenet
