"""Commands: which runs to start, their progress and their errors."""
