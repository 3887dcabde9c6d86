_target_: shufflenode.training.loggers.CSV
