"""Trials recorded on full graphs and their samples: what the model learns from."""
