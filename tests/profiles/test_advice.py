import json

import pytest

from eegraph_tune.errors import InputError
from eegraph_tune.profiles.advice import Advice, read_advice

PROFILE = {
    "schema_version": 1,
    "graph": {"vertices": 5, "edges": 8},
    "workload": {"tolerance": 1e-6},
    "device": {"backend": "cuda"},
    "recommendations": [{"algorithm": "bfs", "config": {"name": "async-dd"}}],
    "added_by_a_later_version": True,
}


def test_optional_and_unknown_keys_do_not_matter(tmp_path):
    (tmp_path / "p.json").write_text(json.dumps(PROFILE))
    assert read_advice(tmp_path / "p.json", "bfs") == Advice(
        "async-dd", "cuda", None, 1e-6, None, 5, 8
    )


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "cannot read"),
        (b"", "line 1"),
        (b"\xff\xfe\x80", "not JSON"),
        (b"[1]", "schema_version"),
        ({"schema_version": 2, "recommendations": "changed"}, "version 2"),
        ({"recommendations": [{"algorithm": "bfs", "config": "x"}]}, "config.name"),
        ({"recommendations": [{"algorithm": "cc", "config": {"name": "x"}}]}, "it covers cc"),
        ({"workload": {"tolerance": "small"}}, "workload.tolerance"),
    ],
)
def test_what_is_no_usable_profile_is_refused_with_the_cause(tmp_path, content, message):
    path = tmp_path / "p.json"
    if content is not None:
        is_raw = isinstance(content, bytes)
        path.write_bytes(content if is_raw else json.dumps(PROFILE | content).encode())
    with pytest.raises(InputError, match=message):
        read_advice(path, "bfs")
