"""The kernels' structures and constants, read from the CUDA source so that none is written twice.

Whatever cannot be parsed is refused, and every compilation checks the structures' sizes.
"""

import ctypes
import re
from enum import IntEnum
from functools import cache
from typing import Any

from eegraph_tune.engines.cuda.sources import files_of
from eegraph_tune.errors import TuneError

_SHARED = "core/abi.cuh"
_SCALARS = {"u32": ctypes.c_uint32, "u64": ctypes.c_uint64, "double": ctypes.c_double}
_FIELD = re.compile(r"(?:(?:const )?\w+(\*)|(u32|u64|double)) (\w+)")


@cache
def _code(file: str) -> str:
    return re.sub(r"//.*", "", "\n".join(files_of(file).values()))


def _only(pattern: str, file: str, what: str) -> str:
    found = re.findall(pattern, _code(file))
    if len(found) != 1:
        raise TuneError(f"{file} must declare {what} once, in a form that the host can read")
    return found[0]


def parse_fields(body: str) -> list[tuple[str, Any]]:
    fields = []
    for declaration in filter(None, map(str.strip, body.split(";"))):
        if not (match := _FIELD.fullmatch(declaration)):
            raise TuneError(
                f"the host cannot mirror `{declaration}`: declare one pointer, u32, u64 or double"
            )
        pointer, scalar, name = match.groups()
        fields.append((name, ctypes.c_uint64 if pointer else _SCALARS[scalar]))
    return fields


def structure(name: str, file: str = _SHARED, base: type = ctypes.Structure) -> Any:
    """Its fields up to any union, which is the kernels' own."""
    body = _only(rf"struct {name}(?: : \w+)? {{([^}}]*?)(?:}}|\bunion\b)", file, f"struct {name}")
    # Without slots, setting a misspelt field would pass in silence.
    return type(name, (base,), {"_fields_": parse_fields(body), "__slots__": ()})


def enumeration(name: str, file: str = _SHARED) -> Any:
    members = _only(rf"enum {name} {{([\w\s,]*)}}", file, f"enum {name}")
    return IntEnum(name, re.findall(r"\w+", members), start=0)


@cache
def constant(name: str, file: str = _SHARED) -> int:
    """A `constexpr` that is a product of whole numbers and other such constants."""
    product = _only(rf"constexpr [^;(]*\b{name} = ([\w *]+)[,;]", file, name)
    value = 1
    for factor in product.split(" * "):
        value *= int(factor) if factor.isdigit() else constant(factor, file)
    return value


Args = structure("Args")
State = structure("State")
Activation = enumeration("Activation")
WeightType = enumeration("WeightType")
Outcome = enumeration("Outcome")
STATE_BYTES = constant("STATE_BYTES")
CONTROL_BYTES = constant("CONTROL_BYTES")
BLOCK_SHARED_BYTES = constant("BLOCK_SHARED_BYTES")
WARP_QUEUE_SLOTS = constant("WARP_QUEUE_SLOTS")
TILE_ARCS = constant("TILE_ARCS")


@cache
def args_of(file: str) -> Any:
    """`Args`, or the `struct OwnArgs : Args` that the file or one of its headers declares."""
    return structure("OwnArgs", file, Args) if "struct OwnArgs :" in _code(file) else Args


def size_checks(file: str) -> str:
    """Source to compile after the file's, which fails unless the host's structures match."""
    sizes = {kind.__name__: ctypes.sizeof(kind) for kind in (Args, args_of(file))}
    sizes["State"] = ctypes.sizeof(State) + constant("OWN_STATE_BYTES")
    check = '\nstatic_assert(sizeof({0}) == {1}, "the host mirrors {0} wrongly");\n'
    return "".join(check.format(name, size) for name, size in sizes.items())


def with_fields(args: Any, fields: dict[str, int | float], kind: Any = Args) -> Any:
    """A copy of `args`, as a structure of this kind, with these fields set."""
    copy = kind.from_buffer_copy(bytes(args).ljust(ctypes.sizeof(kind), b"\0"))
    for name, value in fields.items():
        setattr(copy, name, value)
    return copy
