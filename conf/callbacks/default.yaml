# Each entry is a Lightning callback. Checkpoints, signals and progress are always on.
pictures:
  _target_: shufflenode.training.pictures.Pictures
health:
  _target_: shufflenode.training.health.Health
