from pathlib import Path

import numba
import pytest

import eegraph_tune
from eegraph_tune.support.jit import cached_jit


def doubled(x):
    return 2 * x


@pytest.mark.parametrize("kept", [0, 0.5])
@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
def test_a_cut_file_is_rebuilt(tmp_path, monkeypatch, suffix, kept):
    def loads():
        function = cached_jit(doubled)
        assert function(21) == 42
        return bool(function.stats.cache_hits)

    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    assert not loads()
    (file,) = tmp_path.rglob(f"*.{suffix}")
    file.write_bytes(file.read_bytes()[: int(kept * file.stat().st_size)])
    assert [loads(), loads()] == [False, True]


def test_nothing_uses_numbas_own_cache():
    files = [
        path for path in Path(eegraph_tune.__file__).parent.rglob("*.py") if path.stem != "jit"
    ]
    assert not [path.name for path in files if "cache=True" in path.read_text("utf-8")]
