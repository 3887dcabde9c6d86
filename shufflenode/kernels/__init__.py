"""Faster forms of standard layers for a CPU, with the same weights and results."""
