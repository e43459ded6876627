"""Chooses a configuration, places the graph, queries it and writes the results."""
