import ctypes

import pytest

from eegraph_tune.engines.cuda import abi, compiler
from eegraph_tune.engines.cuda.sources import Module
from eegraph_tune.errors import TuneError


@pytest.mark.parametrize(
    "field", ["u32 bounds[4]", "u32 a, b", "float x", "u32 x = 1", "u32 x : 3"]
)
def test_a_field_that_cannot_be_mirrored_is_refused(field):
    with pytest.raises(TuneError, match="cannot mirror"):
        abi.parse_fields(f"u64 before;\n  {field};\n  const void* after;")


def test_constants_come_from_the_source_or_not_at_all():
    assert abi.constant("STRIP", "methods/bellman_ford.cuh") == 32 * abi.constant(
        "UNROLL", "core/arcs.cuh"
    )
    with pytest.raises(TuneError, match="SLOTS"):
        abi.constant("SLOTS", "algorithms/friends.cu")  # a shift


def test_the_compiler_refuses_a_structure_of_another_size(monkeypatch):
    pytest.importorskip("cupy.cuda", reason="install the nvrtc or a cuda extra")
    monkeypatch.setattr(
        abi, "State", type("State", (ctypes.Structure,), {"_fields_": abi.State._fields_[:-1]})
    )
    with pytest.raises(TuneError, match="mirrors State wrongly"):
        compiler.compile_module(Module("layouts.cu", "u32"), 90)
