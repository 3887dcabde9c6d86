"""Data set -> uint8 cache -> augmented batches."""
