# Caffe's Gaussian fillers idle for thousands of steps, which is most of a run on 9,469 images.
defaults: [default]
epochs: 40
batch_size: 32
lr: 0.003
