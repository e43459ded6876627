"""Characterises a workload, which is an algorithm on a graph, and compares it with others."""
