"""NVRTC and its cache, which need no GPU. `.ci/run` compiles every file, by `doctor --compile`."""

import os
import time

import pytest

from eegraph_tune.engines.cuda import compiler
from eegraph_tune.engines.cuda.sources import Module, kernel_files
from eegraph_tune.errors import TuneError
from eegraph_tune.support.cache import UNUSED_DAYS

nvrtc = pytest.importorskip("cupy.cuda", reason="install the nvrtc or a cuda extra").nvrtc

LAYOUTS = Module("layouts.cu", "u32")


@pytest.fixture
def compilations(tmp_path, monkeypatch):
    """An empty cache, and a compiler that only counts."""
    done = []
    monkeypatch.setenv("EEGRAPH_TUNE_CACHE", str(tmp_path))
    monkeypatch.setattr(compiler, "compile_module", lambda *job: done.append(job) or b"code" * 50)
    return done


def test_launch_bounds_fit_the_smallest_multiprocessor():
    """Its bounds ask for 1,536 and 2,048 threads, and sm_75 holds 1,024."""
    image, warnings = compiler.compile_with_log(Module("algorithms/spmv.cu", "u32", "double"), 75)
    assert (image[:4], warnings) == (b"\x7fELF", "")


def test_a_card_newer_than_the_compiler_gets_ptx():
    assert b".entry fill_ell" in compiler.compile_module(LAYOUTS, 990)


def test_a_card_too_old_for_the_compiler_is_told_what_to_replace(monkeypatch):
    monkeypatch.setattr(nvrtc, "getSupportedArchs", lambda: (75, 80))
    with pytest.raises(TuneError, match=r"7\.0; run: pip uninstall -y cupy-cuda13x .*\[cuda12\]"):
        compiler.compile_module(LAYOUTS, 70)
    with pytest.raises(TuneError, match=r"need compute capability 6\.0"):
        compiler.compile_module(LAYOUTS, 52)


def test_compiled_code_is_kept_on_disk(compilations):
    assert compiler.compiled(LAYOUTS, 90) == compiler.compiled(LAYOUTS, 90) == b"code" * 50
    assert len(compilations) == 1


@pytest.mark.parametrize(
    "damage", [lambda _: b"", lambda old: old[:100], lambda old: bytes(50) + old[50:]]
)
def test_a_damaged_file_is_rebuilt(compilations, tmp_path, damage):
    image = compiler.compiled(LAYOUTS, 90)
    (file,) = tmp_path.glob("cuda/*/*")
    file.write_bytes(damage(file.read_bytes()))
    assert compiler.compiled(LAYOUTS, 90) == compiler.compiled(LAYOUTS, 90) == image
    assert len(compilations) == 2


def test_only_long_unused_kernels_are_pruned(compilations, tmp_path):
    compiler.compiled(LAYOUTS, 90)
    (used,) = tmp_path.glob("cuda/*")
    old, recent, foreign = (used.with_name(name) for name in ("a" * 16, "b" * 16, "include"))
    for folder in (used, old, recent, foreign):
        folder.mkdir(exist_ok=True)
        (folder / "file").touch()
        then = time.time() - 86_400 * (UNUSED_DAYS + (-1 if folder == recent else 1))
        os.utime(folder, (then, then))
    compiler.compiled(LAYOUTS, 90)
    assert set(used.parent.iterdir()) == {used, recent, foreign}


def test_a_cache_that_cannot_be_written_is_no_error(compilations, tmp_path):
    (tmp_path / "cuda").touch()
    assert compiler.compiled(LAYOUTS, 90) == b"code" * 50


def test_no_kernel_declares_managed_memory():
    assert len(kernel_files()) > 10
    assert not [name for name, text in kernel_files().items() if "__managed__" in text]
