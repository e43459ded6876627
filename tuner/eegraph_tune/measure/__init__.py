"""Measures configurations: timing, energy, and the worker process in which trials run."""
