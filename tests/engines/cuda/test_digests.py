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
    ("edited", "changes"),
    [
        ("algorithms/bc.cu", [True, False, False]),
        ("hybrid/sweep.cuh", [True, False, False]),
        ("methods/ranks.cuh", [True, True, False]),
        ("core/warp.cuh", [True, True, True]),
    ],
)
def test_what_an_edit_changes(edited, changes):
    before, files = digests(), sources.kernel_files()
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(files, edited, files[edited] + "\n")
        after = digests()
    assert digests() == before
    assert [old != new for old, new in zip(before, after, strict=True)] == changes
