"""Predicts each candidate's cost on the full graph, from its traits and from trials on a sample."""
