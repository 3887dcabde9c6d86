"""Notation -> description -> rewrites -> shapes and counts -> module."""
