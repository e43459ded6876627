"""Predicts each candidate's cost on the full graph, and reads the corpora that it learns from."""
