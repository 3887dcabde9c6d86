"""The identity, folder and result of a run."""
