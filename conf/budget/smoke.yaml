# Four small steps that prove the wiring.
name: smoke
share_of_epochs: 0
batch_size: 16
train_images: 64
eval_images: 256
