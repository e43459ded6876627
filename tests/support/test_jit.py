import subprocess
import sys
from pathlib import Path

import numba
import pytest

import eegraph_tune
from eegraph_tune.support.jit import cached_jit


def doubled(x):
    return 2 * x


DAMAGE = {
    "emptied": lambda data: b"",
    "cut": lambda data: data[: len(data) // 2],
    "zeroed-code": lambda data: data.replace(data[data.index(b"ELF") + 64 :][:256], bytes(256)),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_file_is_rebuilt(tmp_path, monkeypatch, damage):
    def loads():
        function = cached_jit(doubled)
        assert function(21) == 42
        return bool(function.stats.cache_hits)

    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    assert not loads()
    (file,) = tmp_path.rglob("*.nbc")
    file.write_bytes(DAMAGE[damage](file.read_bytes()))
    assert [loads(), loads()] == [False, True]


def test_nothing_uses_numbas_own_cache():
    files = [
        path for path in Path(eegraph_tune.__file__).parent.rglob("*.py") if path.stem != "jit"
    ]
    assert not [path.name for path in files if "cache=True" in path.read_text("utf-8")]


def test_numba_is_imported_at_the_first_call_and_kernels_still_call_each_other(tmp_path):
    (tmp_path / "script.py").write_text("""
import sys
import eegraph_tune.api.running, eegraph_tune.engines.cuda.engine, eegraph_tune.tune.pipeline
from eegraph_tune.support.jit import cached_jit
@cached_jit
def inner(x):
    return x + 1
@cached_jit
def outer(x):
    return 2 * inner(x)
print("numba" in sys.modules, outer(20), len(list(outer.signatures)))
""")
    assert subprocess.check_output([sys.executable, tmp_path / "script.py"]) == b"False 42 1\n"
    assert list(tmp_path.rglob("*outer*.nbc"))
