"""The CUDA engine: host code for the kernels in `kernels/`."""
