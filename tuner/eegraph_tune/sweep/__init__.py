"""Tunes many graphs, on this machine's devices or on a Dask cluster."""
