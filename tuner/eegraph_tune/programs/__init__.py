"""Tunes a program of the user's own, which a small TOML file describes."""
