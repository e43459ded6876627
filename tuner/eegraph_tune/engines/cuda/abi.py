"""The structures and constants of `kernels/core/abi.cuh`, and each module's own arguments, read
from the CUDA source."""

import ctypes
import re
from enum import IntEnum
from functools import cache
from typing import Any

from eegraph_tune.engines.cuda.sources import files_of, kernel_files

_TEXT = re.sub(r"//.*", "", kernel_files()["core/abi.cuh"])
_SCALARS = {"u32": ctypes.c_uint32, "u64": ctypes.c_uint64, "double": ctypes.c_double}


def _body(opening: str, text: str = _TEXT) -> str:
    return re.split("}|union", text.split(opening + " {")[1])[0]


def _structure(name: str, text: str = _TEXT, base: type = ctypes.Structure) -> Any:
    fields = [
        (field, ctypes.c_uint64 if kind.endswith("*") else _SCALARS[kind])
        for kind, field in re.findall(r"(\S+) (\w+);", _body(f"struct {name}", text))
    ]
    # Without slots, setting a misspelt field would pass in silence.
    return type(name.split()[0], (base,), {"_fields_": fields, "__slots__": ()})


def _enumeration(name: str) -> Any:
    return IntEnum(name, re.findall(r"\w+", _body(f"enum {name}")), start=0)


def _constant(name: str) -> int:
    return int(_TEXT.split(f"{name} = ")[1].split(";")[0])


Args = _structure("Args")
State = _structure("State")
Activation = _enumeration("Activation")
WeightType = _enumeration("WeightType")
Outcome = _enumeration("Outcome")
STATE_BYTES = _constant("STATE_BYTES")
CONTROL_BYTES = _constant("CONTROL_BYTES")
BLOCK_SHARED_BYTES = _constant("BLOCK_SHARED_BYTES")
WARP_QUEUE_SLOTS = _constant("WARP_QUEUE_SLOTS")
TILE_ARCS = _constant("TILE_ARCS")


@cache
def args_of(file: str) -> Any:
    """`Args`, or the `struct OwnArgs : Args` that the file or one of its headers declares."""
    text, own = re.sub(r"//.*", "", "\n".join(files_of(file).values())), "OwnArgs : Args"
    return _structure(own, text, Args) if f"struct {own}" in text else Args


def with_fields(args: Any, fields: dict[str, int | float], kind: Any = Args) -> Any:
    """A copy of `args`, as a structure of this kind, with these fields set."""
    copy = kind.from_buffer_copy(bytes(args).ljust(ctypes.sizeof(kind), b"\0"))
    for name, value in fields.items():
        setattr(copy, name, value)
    return copy
