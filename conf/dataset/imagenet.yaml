name: imagenet
reader: imagenet
path: null
classes: 1000
shape: [3, 256, 256]
size: null
pad: null
mirror: true
images: [1281167, 50000]
folder: imagenet
