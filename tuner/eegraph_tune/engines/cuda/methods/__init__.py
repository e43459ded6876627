"""One module a method: what its kernels need from the host. See `programs.py`."""
