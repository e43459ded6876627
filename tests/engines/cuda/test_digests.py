"""An edit outdates the stored trials that it can affect, and no others."""

from pathlib import Path

import pytest

from eegraph_tune.engines.cuda import sources


def digests():
    for function in (
        sources.files_of,
        sources.file_digest,
        sources.digest_of,
        sources._host_digest,
    ):
        function.cache_clear()
    return [sources.digest_of(algorithm) for algorithm in (None, "bfs", "sssp")]


@pytest.mark.parametrize(
    ("edited", "changes"),
    [
        ("algorithms/bc.cu", [True, False, False]),
        ("algorithms/bfs_leads.cu", [True, True, False]),
        ("hybrid/sweep.cuh", [True, False, True]),
        ("orders.cu", [True, True, True]),
        ("core/warp.cuh", [True, True, True]),
    ],
)
def test_what_an_edit_of_a_kernel_changes(edited, changes):
    before, files = digests(), sources.kernel_files()
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(files, edited, files[edited] + "constexpr u32 MORE = 1;\n")
        after = digests()
    assert digests() == before
    assert [old != new for old, new in zip(before, after, strict=True)] == changes


@pytest.mark.parametrize("edited", ["runner.py", "compiler.py"])
def test_the_launch_shape_and_the_compilers_options_count(edited):
    before, read = digests(), Path.read_text
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Path, "read_text", lambda at, *a: read(at, *a) + "#" * (at.name == edited))
        after = digests()
    assert digests() == before
    assert not {*before} & {*after}
