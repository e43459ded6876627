"""Takes the arrays and columns of CuPy, PyTorch, JAX and cuDF, and leaves them where they lie."""

import sys
from typing import Any

import numpy as np

from eegraph_tune.errors import InputError
from eegraph_tune.support.host import on_host

_ON_HOST = (1, 3)  # DLPack's kDLCPU and kDLCUDAHost


def is_of(data: object, module: str, name: str) -> bool:
    """A library that has not been imported cannot have made `data`, so none is imported here."""
    return isinstance(data, getattr(sys.modules.get(module), name, ()))


def is_array(data: object) -> bool:
    protocols = "__dlpack_device__", "__cuda_array_interface__"
    return any(hasattr(type(data), name) for name in protocols) and hasattr(data, "shape")


def adopted(column: Any) -> Any:
    """A NumPy or CuPy array that shares the memory of another library's. Anything else as it is.

    CuPy has its current stream wait for whatever is still writing the array.
    """
    if is_of(column, "cudf", "Series"):
        if column.hasnans or getattr(column.dtype, "kind", "O") not in "iuf":
            return column.to_pandas()
    elif isinstance(column, np.ndarray) or hasattr(type(column), "get"):  # CuPy's, or pandas'
        return column
    try:
        if is_array(column) and hasattr(column, "__dlpack_device__"):
            column = column.detach() if is_of(column, "torch", "Tensor") else column
            if column.__dlpack_device__()[0] in _ON_HOST:
                return np.from_dlpack(column)
            return _cupy().from_dlpack(column)
        if hasattr(type(column), "__cuda_array_interface__"):
            return _cupy().asarray(column)
    except (BufferError, RuntimeError, TypeError) as error:
        raise InputError(f"a {type(column).__name__} cannot be read as numbers: {error}") from None
    return column


def fetched(column: Any) -> Any:
    """The same on the host."""
    return on_host(adopted(column))


def _cupy() -> Any:
    try:
        import cupy
    except ImportError as error:
        raise InputError(f"arrays on a GPU need CuPy, which cannot be imported: {error}") from None
    return cupy
