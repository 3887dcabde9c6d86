name: imagenette
reader: folder
path: null
classes: 10
shape: [3, 256, 256]
size: null
pad: null
mirror: true
images: [9469, 3925]
folder: imagenette2-320
files: [train, val]
archives:
  - {file: imagenette2-320.tgz, md5: 3df6f0d01a2c9592104656642f5e78a3}
mirrors:
  - https://s3.amazonaws.com/fast-ai-imageclas/
timeout: 30
