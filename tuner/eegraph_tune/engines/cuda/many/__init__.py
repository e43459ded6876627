"""Queries from many sources: `kernels/many`."""
