"""An edit outdates the trials that it can affect, and the model only if it predicts them."""

import pytest

from eegraph_tune.engines.cuda import sources

CACHED = (sources.files_of, sources.file_digest, sources.engine_digest, sources.modelled_digest)


def digests():
    for function in CACHED:
        function.cache_clear()
    bfs = sources.file_digest("algorithms/bfs.cu")
    return sources.engine_digest(), sources.modelled_digest(), bfs


@pytest.mark.parametrize(
    ("edited", "text", "changes"),
    [
        ("algorithms/bc.cu", "constexpr u32 MORE = 1;\n", [True, True, False]),
        ("hybrid/sweep.cuh", "constexpr u32 MORE = 1;\n", [True, False, False]),
        ("methods/ranks.cuh", "constexpr u32 MORE = 1;\n", [True, True, False]),
        ("core/warp.cuh", "constexpr u32 MORE = 1;\n", [True, True, True]),
        ("core/warp.cuh", "// a comment\n", [True, False, True]),
    ],
)
def test_what_an_edit_changes(edited, text, changes):
    before, files = digests(), sources.kernel_files()
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(files, edited, files[edited] + text)
        after = digests()
    assert digests() == before
    assert [old != new for old, new in zip(before, after, strict=True)] == changes
