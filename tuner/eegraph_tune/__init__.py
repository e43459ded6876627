"""Finds the fastest or least energy-hungry way to run graph algorithms on a given graph.

The public surface is the command line and the files it writes. Every module is internal.
"""

__version__ = "0.1.0"
