# For `make demo`: long enough to learn the sample digits.
name: demo
share_of_epochs: 0.08
