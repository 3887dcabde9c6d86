"""A finished run: load, predict, evaluate, export."""
