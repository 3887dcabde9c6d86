# Whitening would need a 27,648-square covariance.
defaults: [allcnn]
batch_size: 64
input: standardise
