import json

import pytest

from eegraph_tune.api.graphs import KEYWORDS
from eegraph_tune.errors import InputError
from eegraph_tune.profiles.profile import Profile
from eegraph_tune.running.options import RunOptions
from eegraph_tune.support.options import checked

PROFILE = {
    "schema_version": 1,
    "graph": {"vertices": 5, "edges": 8},
    "workload": {"tolerance": 1e-6},
    "device": {"backend": "cpu"},
    "recommendations": [{"algorithm": "bfs", "config": {"name": "async-dd"}}],
    "added_by_a_later_version": True,
}


def followed(path, algorithm="bfs", **options):
    return RunOptions.of(algorithm, Profile.load(path), None, checked(options, KEYWORDS))


def test_optional_and_unknown_keys_do_not_matter(tmp_path):
    (tmp_path / "p.json").write_text(json.dumps(PROFILE))
    asked = followed(tmp_path / "p.json")
    assert (asked.config.name, asked.engine.backend) == ("async-flags-thread-host", "cpu")


def test_either_way_to_stop_pagerank_cancels_the_profiles_other(tmp_path):
    chosen = [{"algorithm": "pr", "config": {"name": "sync-td"}}]
    (path := tmp_path / "p.json").write_text(json.dumps(PROFILE | {"recommendations": chosen}))
    assert followed(path, "pr").parameters == (("tolerance", 1e-6),)
    assert followed(path, "pr", iterations=3).parameters == (("iterations", 3),)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "cannot read"),
        (b"", "line 1"),
        (b"\xff\xfe\x80", "not JSON"),
        (b"[1]", "schema_version"),
        ({"schema_version": 2, "recommendations": "changed"}, "version 2"),
        (
            {"recommendations": [{"algorithm": "bfs", "config": "x"}]},
            r"recommendations\[0\].config",
        ),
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
        followed(path)
