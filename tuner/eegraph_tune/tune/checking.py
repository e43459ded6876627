"""`check`: turns a profile back into the requests that race its choices on today's graph."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from eegraph_tune.algorithms import parameters, queries
from eegraph_tune.choose.goal import Goal
from eegraph_tune.engines import open_engine
from eegraph_tune.engines.options import engine_of
from eegraph_tune.errors import InputError
from eegraph_tune.graph.csr import Graph
from eegraph_tune.graph.sources import draw_sources
from eegraph_tune.profiles.profile import Json, Profile, asked_queries, name_of
from eegraph_tune.running import reading
from eegraph_tune.running.ends import Note
from eegraph_tune.running.misfits import surviving_sources
from eegraph_tune.support.options import Values
from eegraph_tune.tune.pipeline import recommend
from eegraph_tune.tune.request import Request

DEFAULT_LIMIT = 0.1


@dataclass(frozen=True)
class Check:
    """The constructor checks all that can be checked without the graph."""

    profile: Profile
    request: Request
    """For all the algorithms. It lacks the vertices that the profile only counts."""

    @staticmethod
    def of(profile: Profile, names: list[str], limit: float | None, options: Values) -> "Check":
        backend, workload = profile["device"]["backend"], profile["workload"]
        if options["backend"] not in ("auto", backend):
            asked = options["backend"]
            raise InputError(f"{name_of(profile)} is for the {backend} backend, not {asked}")
        engine = engine_of(options, backend)
        cap = engine.memory_limit or profile["device"].get("memory_limit")
        stored = parameters.from_stored(workload)
        counts = tuple((name, stored[name]) for name in parameters.given_by_vertex(stored))
        request = Request(
            replace(engine, memory_limit=cap),
            Goal(profile["objective"] or "time", 1, profile["max_slowdown"]),
            algorithms=tuple(names),
            own_queries=tuple((name, asked_queries(profile, name)) for name in names),
            sources=tuple(options["sources"] or ()),
            source_file=options["source_file"],
            targets=options["targets"],
            skip_unknown=options["skip_unknown"],
            memory_modes=tuple(options["memory"] or workload.get("memory") or ()),
            budget_seconds=options["budget"],
            validate=True,
            fresh=True,
            functions=options.get("functions") or {},
            parameters=parameters.merged(parameters.given(stored), counts),
            in_use=tuple((name, profile.choices[name]) for name in names),
            max_error=DEFAULT_LIMIT if limit is None else limit,
        )
        return Check(profile, request)

    def race(self, graph: Graph, name: str, read_by: Values, warn: Note) -> list[Profile]:
        """A profile of today's graph for each kind of query. Its choices have a `check`."""
        requests = self._by_kind(graph, replace(self.request, reading=reading.recorded(read_by)))
        return [recommend(graph, name, request, open_engine, warn) for request in requests]

    def _by_kind(self, graph: Graph, request: Request) -> Iterator[Request]:
        together = self.profile["workload"].get("together") or {"by": []}
        kept = _labels(graph, surviving_sources(self.profile, graph))
        if (request.source_file or request.targets) and not together["by"]:
            raise InputError(f"{name_of(self.profile)} was not tuned for --sources or --targets")
        if plain := [name for name in request.algorithms if name not in together["by"]]:
            sources = request.sources or kept
            yield replace(_only(request, plain), sources=sources, source_file=None, targets=None)
        if many := [name for name in request.algorithms if name in together["by"]]:
            yield _with_ends(_only(request, many), together, graph, kept)


def _only(request: Request, names: list[str]) -> Request:
    counts = tuple(pair for pair in request.own_queries if pair[0] in names)
    own = tuple(sorted({p for name in names for p in parameters.own(name, request.parameters)}))
    return replace(request, algorithms=tuple(names), own_queries=counts, parameters=own)


def _with_ends(request: Request, together: Json, graph: Graph, kept: tuple[str, ...]) -> Request:
    """A profile has only the numbers of its sources and targets, so seeded ones stand in."""
    searched, sources = queries.oriented(graph, request.parameters), request.sources
    if not (sources or request.source_file):
        count = together["sources"]
        sources = kept[:count]
        if len(sources) < count:
            sources = _labels(graph, draw_sources(searched, count))
    targets = request.targets
    if targets is None and together.get("targets"):
        targets = _labels(graph, draw_sources(searched, together["targets"], seed=1))
    return replace(request, together=True, sources=sources, targets=targets)


def _labels(graph: Graph, vertices: Iterable[int]) -> tuple[str, ...]:
    return tuple(str(graph.ids.label(int(vertex))) for vertex in vertices)
