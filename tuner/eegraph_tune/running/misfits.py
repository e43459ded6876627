"""The ways in which a profile may not suit a run. They are notes, or with `--strict` refusals."""

from collections.abc import Iterable, Iterator

from eegraph_tune.errors import InputError
from eegraph_tune.graph.csr import Graph
from eegraph_tune.graph.fingerprint import fingerprint
from eegraph_tune.graph.sources import choose_sources
from eegraph_tune.graph.traits import examine
from eegraph_tune.profiles.drift import Drift, Outline, drifts
from eegraph_tune.profiles.profile import Profile

_SEARCHES = 3


class Misfit(str):
    """A note that `--strict` makes a refusal of."""


def enforced(notes: Iterable[str], strict: bool) -> list[str]:
    """The notes as plain text, unless one of them ends a strict run."""
    listed = list(notes)
    if strict and (misfits := [text for text in listed if isinstance(text, Misfit)]):
        raise InputError(f"--strict refuses the profile: {'; '.join(misfits)}")
    return [str(text) for text in listed]


def on_graph(profile: Profile, graph: Graph, weights_count: bool, searched: bool) -> Iterator[str]:
    """How a graph differs from the one that was tuned. Its depth counts only if `searched`."""
    tuned = profile["graph"]
    if (tuned["vertices"], tuned["edges"]) != (graph.vertices, graph.edges):
        other = f"another graph, of {tuned['vertices']:,} vertices and {tuned['edges']:,} arcs"
    elif tuned.get("fingerprint") and tuned["fingerprint"] != fingerprint(graph):
        other = "another graph of the same size, whose arcs, weights, direction or ids differ"
    else:
        return
    found = drift_of(profile, graph, weights_count, searched)
    if far := ", ".join(str(drift) for drift in found if drift.too_far):
        yield Misfit(f"the profile was tuned on {other}, and does not suit this one: {far}")
    else:
        most = max(drift.factor or 1 for drift in found) - 1
        yield f"the profile was tuned on {other}; it still suits, with traits within {most:.0%}"


def drift_of(profile: Profile, graph: Graph, weights_count: bool, searched: bool) -> list[Drift]:
    """The depth is from the sources that were tuned with, as far as the graph still has them."""
    now = Outline.of(graph)
    if searched:
        sources, seed = surviving_sources(profile, graph), profile["workload"].get("seed")
        if not sources:  # a pin holds their seed in place of their ids
            hub = [graph.max_degree_vertex]
            sources = hub if seed is None else choose_sources(graph, _SEARCHES, seed)
        reversed_ = (profile["workload"].get("parameters") or {}).get("reverse") and graph.directed
        now = (
            now
            if reversed_
            else Outline.examined(examine(graph, sources[:_SEARCHES], quickly=True))
        )
    return drifts(Outline.tuned(profile), now, weights_count)


def surviving_sources(profile: Profile, graph: Graph) -> list[int]:
    """Those of the profile's sources that are vertices here, and have an arc."""
    found = (graph.ids.find(str(label)) for label in profile["workload"].get("sources") or ())
    return [v for v in found if v is not None and graph.offsets[v] < graph.offsets[v + 1]]
