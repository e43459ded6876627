"""The CPU engine: Numba kernels that release the GIL, run by a thread pool."""
