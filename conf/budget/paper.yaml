name: paper
share_of_epochs: 1
