"""What a later run does with a configuration that was wrong on the full graph."""

from dataclasses import replace

from eegraph_tune.algorithms.base import Problem
from eegraph_tune.algorithms.registry import ALGORITHMS
from eegraph_tune.engines import space
from eegraph_tune.engines.base import EngineOptions
from eegraph_tune.graph.generators import generate
from eegraph_tune.tune.pipeline import recommend
from eegraph_tune.tune.request import Request
from measure.scripted_engine import Script

GRAPH = generate("kron", 12)
REQUEST = Request(EngineOptions("cuda"), algorithms=("bfs",), memory_modes=("staged",))


def test_it_is_never_recommended_for_that_graph_again(tmp_path):
    *wrong, right = space.candidates("cuda", Problem(GRAPH, ALGORITHMS["bfs"]), ("staged",))
    faults = {f"{config.name} on full": "wrong" for config in wrong}
    script = Script(GRAPH.vertices, faults=faults, diary=tmp_path / "diary")
    (first,) = recommend(GRAPH, "g", replace(REQUEST, validate_all=True), script)["recommendations"]
    assert first["validation"]["predicted"] != right.name

    script.diary.write_text("")
    later = recommend(GRAPH, "renamed", replace(REQUEST, fresh=True, sources=("1",)), script)
    assert (later.choices["bfs"], later["recommendations"][0]["basis"]) == (right.name, "model")
    assert not {config.name for config in wrong} & {name for *_, name in script.entries("query")}
    assert any("wrong answer: on the full graph in an earlier run" in note for note in later.notes)
