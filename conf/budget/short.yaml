name: short
share_of_epochs: 0.2
