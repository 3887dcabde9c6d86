# Checkpoints, signals and progress alone.
{}
