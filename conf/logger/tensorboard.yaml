_target_: shufflenode.training.loggers.TensorBoard
