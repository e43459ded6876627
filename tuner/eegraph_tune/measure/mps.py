"""NVIDIA's Multi-Process Service, whose clients share one context on the card.

A client that ends with work outstanding can leave the others in an undefined state.
"""

import ctypes
import os
from contextlib import suppress
from pathlib import Path


def in_use() -> bool:
    """Whether CUDA will find a control daemon, and so make this process a client."""
    folder = os.environ.get("CUDA_MPS_PIPE_DIRECTORY") or "/tmp/nvidia-mps"
    with suppress(OSError):
        return Path(folder, "control").exists()
    return False


def drain() -> None:
    """Wait for all the work that this thread's context has on the card."""
    with suppress(OSError):
        ctypes.CDLL("libcuda.so.1").cuCtxSynchronize()
