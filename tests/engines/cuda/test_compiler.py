"""The kernels compile under NVRTC, which needs no GPU."""

import pytest

from eegraph_tune.algorithms.registry import ALGORITHMS
from eegraph_tune.engines.cuda import compiler
from eegraph_tune.engines.cuda.sources import Module, kernel_files
from eegraph_tune.errors import TuneError

nvrtc = pytest.importorskip("cupy.cuda", reason="install the nvrtc or a cuda extra").nvrtc

VALUES = (
    dict.fromkeys(("pr", "bc", "spmv"), ("double",))
    | dict.fromkeys(("sssp", "sswp", "apsp"), ("u32", "u64", "double"))
    | {"msf": ("u32", "i64", "double")}
)
MODULES = [
    Module("algorithms/pr_biased.cu", "u32", "double"),
    *(Module("layouts.cu", offset) for offset in ("u32", "u64")),
    *(
        Module(f"algorithms/{name}.cu", offset, value)
        for name in ALGORITHMS
        for value in VALUES.get(name, ["u32"])
        for offset in (["u32"] if value.endswith("64") else ["u32", "u64"])
    ),
]


@pytest.mark.parametrize("module", MODULES, ids=lambda m: f"{m.file}-{m.offset}-{m.value}")
def test_every_module_compiles_for_hopper(module):
    assert compiler.compile_module(module, 90).startswith(b"\x7fELF")


@pytest.mark.parametrize("name", ["pr", "spmv", "friends"])
def test_the_oldest_supported_card_compiles(name):
    oldest = max(60, min(nvrtc.getSupportedArchs()))
    module = Module(f"algorithms/{name}.cu", "u32", VALUES.get(name, ["u32"])[0])
    assert compiler.compile_module(module, oldest).startswith(b"\x7fELF")


def test_a_card_newer_than_the_compiler_gets_ptx():
    assert b".entry fill_ell" in compiler.compile_module(Module("layouts.cu", "u32"), 990)


def test_a_card_too_old_is_told_what_to_install():
    with pytest.raises(TuneError, match="cuda12"):
        compiler.compile_module(Module("layouts.cu", "u32"), 20)


def test_compiled_code_is_kept_on_disk(tmp_path, monkeypatch):
    monkeypatch.setenv("EEGRAPH_TUNE_CACHE", str(tmp_path))
    module = Module("layouts.cu", "u32")
    image = compiler.compiled(module, 90)
    monkeypatch.setattr(compiler, "compile_module", lambda *_: pytest.fail("compiled again"))
    assert compiler.compiled(module, 90) == image


def test_a_cache_that_cannot_be_written_is_no_error(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("EEGRAPH_TUNE_CACHE", str(tmp_path / "file"))
    assert compiler.compiled(Module("layouts.cu", "u32"), 90).startswith(b"\x7fELF")


def test_no_kernel_declares_managed_memory():
    assert len(kernel_files()) > 10
    assert not [name for name, text in kernel_files().items() if "__managed__" in text]
