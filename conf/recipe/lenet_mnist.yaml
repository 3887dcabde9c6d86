defaults: [caffe]
epochs: 100
batch_size: 64
lr: 0.01
weight_decay: 0.0005
drops: [0.8, 0.93]
