"""Typed, frozen settings, and the YAML that they come from."""
