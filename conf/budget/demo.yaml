# For `make demo`: long enough for every row to fit the sample digits.
name: demo
share_of_epochs: 0.3
