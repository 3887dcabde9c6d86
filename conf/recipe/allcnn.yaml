# The rate drops after 200, 250 and 300 epochs.
defaults: [caffe]
epochs: 350
batch_size: 256
lr: 0.05
weight_decay: 0.001
bias_lr: 1
drops: [0.571428571429, 0.714285714286, 0.857142857143]
input: whiten
