import pytest

from eegraph_tune.support.work_digest import work_digest

CUDA = "u32 twice(u32 x1) { return atomicMin(p, x1) * 2; }"
PYTHON = "import os\ndef twice(size):\n    return min(size, 9) * 2\n"


@pytest.mark.parametrize(
    ("old", "new", "same"),
    [
        ("x1", "amount", True),
        ("{", "{  // why\n", True),
        ("size", "count", True),
        ("import os\n", '"""Doubles."""\n', True),
        ("(size):", "(size: int) -> int:", True),
        ("atomicMin", "atomicMax", False),
        ("(u32 x1", "(u64 x1", False),
        ("2;", "3;", False),
        ("min(size", "max(size", False),
        ("* 2\n", "+ 2\n", False),
    ],
)
def test_only_a_change_of_work_changes_it(tmp_path, old, new, same):
    def digest(cuda, python):
        (tmp_path / "a.py").write_text(python)
        return work_digest([cuda], [tmp_path / "a.py"])

    assert old in CUDA + PYTHON
    assert (
        digest(CUDA.replace(old, new), PYTHON.replace(old, new)) == digest(CUDA, PYTHON)
    ) == same
