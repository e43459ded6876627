"""The rows of `everything.py`: what each one times, and the floor that it is set beside."""

import argparse
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, suppress
from functools import cached_property, partial
from importlib.util import find_spec
from pathlib import Path
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np

import eegraph_tune
import library_routines
from eegraph_tune.algorithms.base import Problem
from eegraph_tune.algorithms.registry import ALGORITHMS, PLAIN
from eegraph_tune.engines import open_engine, space
from eegraph_tune.engines.base import EngineOptions
from eegraph_tune.formats import native
from harness import CLOCK, command, median_seconds, sources_in

RECORDED_ON = ("loc-gowalla", "cnr-2000", "USA-road-FLA", "kron22", "urand22")
RECORDED = {
    ("bfs", "cuGraph"): (2, (2.65, 5.88, 264, 2.05, 3.13)),
    ("bfs", "BLEST"): (2, (0.141, 0.249, 8.05, 0.778, 0.516)),
    ("sssp", "cuGraph"): (2, (28.3, 94.7, 902, 45.7, 54.7)),
    ("cc", "cuGraph"): (2, (13.0, 21.8, 32.9, 27.1, 40.1)),
    ("cc", "GConn or ECL-CC"): (1.5, (0.076, 0.119, 0.134, 0.398, 0.358)),
    ("pr", "cuGraph"): (2, (3.37, 7.55, 4.25, 14.1, 10.5)),
    ("ppr", "cuGraph"): (3, (5.29, 8.40, 5.68, 15.4, 19.4)),
    ("msf", "ECL-MST"): (2, (1.42, 19.8, 0.82, 15.2, 53.1)),
    ("coloring", "ECL-GC"): (1.5, (0.69, 6.54, 0.072, 30.8, 5.20)),
    ("mis", "ECL-MIS"): (1.5, (0.094, 0.263, 0.082, 0.583, 1.35)),
}
"""The speed-up to reach, and the peer's milliseconds as recorded on an H100 80GB HBM3."""

_MANY, _NEAREST_OF, _PAIRS, _LIKELIEST = 1024, 100, 32, 6
_SMALL_VERTICES = 1 << 14
"""APSP, friends, the command line and NetworkX run on graphs up to this size."""
_LINK_RATE, _LEAST_DOWNLOAD_RATE, _QUICK_ENOUGH = 55e9, 35e9, 0.15e-3
_OPTIONS: dict[str, dict[str, Any]] = {"bc": {"pivots": 16}}


class Figure(NamedTuple):
    seconds: float
    floor: float
    floor_name: str
    config: str = ""


class Row(NamedTuple):
    name: str
    measure: Callable[["Case"], Figure | None]
    """None where the row does not apply."""
    most: float = 3
    """Times its floor."""
    promised: bool = False
    by_mean: bool = False
    """`most` holds for the geometric mean over the graphs."""


class Case(ExitStack):
    """One graph on one backend. Each algorithm is prepared once, with no profile."""

    def __init__(self, name: str, path: Path, backend: str, options: argparse.Namespace) -> None:
        super().__init__()
        self.name, self.path, self.backend, self._budget = name, path, backend, options.budget
        self.on_gpu, self.loaded = backend != "cpu", eegraph_tune.load(path)
        self.graph = native.read(path, verify=False)
        self.is_small = self.graph.vertices <= _SMALL_VERTICES
        self.sources = sources_in(self.loaded, _MANY).tolist()
        self.pairs = list(zip(self.sources[:_PAIRS], self.sources[-_PAIRS:], strict=True))
        self._prepared: dict[str, Any] = {}
        self._plain: dict[str, float] = {}

    def prepared(self, algorithm: str) -> Any:
        if algorithm not in self._prepared:
            asked = _OPTIONS.get(algorithm, {}) | {"backend": self.backend}
            made = eegraph_tune.prepare(self.loaded, algorithm, **asked)
            self._prepared[algorithm] = self.enter_context(made)
        return self._prepared[algorithm]

    def mean_seconds(self, work: Callable[[Any], Any], inputs: Sequence[Any]) -> tuple[float, str]:
        """Over as many inputs as the budget allows, once warm. Also names the configuration."""
        config = getattr(work(inputs[0]), "config", "")
        for _ in range(2 * self.on_gpu):  # a result's buffer is pinned when it is used again
            work(inputs[0])
        began, done = CLOCK(), 0
        while not done or CLOCK() - began < self._budget:
            work(inputs[done % len(inputs)])
            done += 1
        return (CLOCK() - began) / done, config

    def plain(self, algorithm: str) -> float:
        """The seconds of a plain search, with its result on the host."""
        if algorithm not in self._plain:
            ask = self.prepared(algorithm).query
            self._plain[algorithm], _ = self.mean_seconds(ask, self.sources)
        return self._plain[algorithm]

    def over_plain(
        self, algorithm: str, work: Callable[[Any, Any], Any], inputs: Sequence[Any], times: int = 1
    ) -> Figure:
        """`work` takes the prepared graph and an input, and stands for so many plain searches."""
        seconds, config = self.mean_seconds(partial(work, self.prepared(algorithm)), inputs)
        name = f"{times:,} plain queries" if times > 1 else "a plain query"
        return Figure(seconds, times * self.plain(algorithm), name, config)

    @cached_property
    def network(self) -> Any:
        import networkx as nx

        return nx.from_scipy_sparse_array(library_routines.matrix_of(self.graph).astype(int))


def _route(prepared: Any, pair: tuple[Any, Any]) -> Any:
    (found := prepared.query(pair[0], targets=[pair[1]], predecessors=True)).path_to(pair[1])
    return found


def route(algorithm: str, case: Case) -> Figure:
    """Pairs differ widely in cost, so every one is timed."""
    prepared = case.prepared(algorithm)
    seconds, _ = case.mean_seconds(lambda _: [_route(prepared, one) for one in case.pairs], [0])
    config = _route(prepared, case.pairs[0]).config
    return Figure(seconds / _PAIRS, case.plain(algorithm), "a plain query", config)


def route_beside_networkit(algorithm: str, case: Case) -> Figure | None:
    if case.on_gpu or not find_spec("networkit"):
        return None
    theirs = library_routines.bidirectional(case.graph, algorithm == "sssp")
    pairs = [[case.graph.ids.find(end) for end in pair] for pair in case.pairs]
    floor, _ = case.mean_seconds(lambda _: [theirs(*pair) for pair in pairs], [0])
    if theirs(*pairs[0]) != _route(case.prepared(algorithm), case.pairs[0]).value_of(
        case.pairs[0][1]
    ):
        sys.exit("NetworKit's path has another length")
    ours = route(algorithm, case)
    if floor / _PAIRS < 2 * _QUICK_ENOUGH:
        name = f"0.3 ms (NetworKit takes {floor / _PAIRS * 1e3:.3g})"
        return ours._replace(floor=2 * _QUICK_ENOUGH, floor_name=name)
    return ours._replace(floor=floor / _PAIRS, floor_name="NetworKit's bidirectional search")


def paths(algorithm: str, case: Case) -> Figure:
    return case.over_plain(
        algorithm, lambda on, one: on.query(one, predecessors=True), case.sources
    )


def nearest(algorithm: str, case: Case) -> Figure:
    sources = [case.sources[:_NEAREST_OF]]
    return case.over_plain(algorithm, lambda on, each: on.query_many(each, nearest=True), sources)


def nearest_frame(case: Case) -> Figure:
    on, sources = case.prepared("sssp"), case.sources[:_NEAREST_OF]
    seconds, _ = case.mean_seconds(lambda _: on.query_many(sources, nearest=True).to_pandas(), [0])
    floor, _ = case.mean_seconds(lambda one: on.query(one).to_pandas(), sources)
    return Figure(seconds, floor, "a plain query's frame")


def two_hops(case: Case) -> Figure:
    return case.over_plain("bfs", lambda on, one: on.query(one, max_depth=2), case.sources)


def summaries(algorithm: str, case: Case) -> Figure:
    count = _MANY if case.on_gpu else 64
    sources = [case.sources[:count]]
    return case.over_plain(
        algorithm, lambda on, each: on.query_many(each, summary=True), sources, count
    )


def one_ppr(case: Case) -> Figure:
    seconds, config = case.mean_seconds(partial(case.prepared("ppr").query, top=20), case.sources)
    floor, _ = case.mean_seconds(lambda _: case.prepared("pr").query(), [0])
    return Figure(seconds, floor, "PageRank", config)


def pushed_ppr(case: Case) -> Figure | None:
    """The exact time is scaled up from enough sources to fill the device."""
    if case.graph.vertices < 10**6:  # pushing to 1e-6 touches all of a small graph
        return None
    ask, count = partial(case.prepared("ppr").query_many, top=20), 64 if case.on_gpu else 16
    exact, _ = case.mean_seconds(ask, [case.sources[:count]])
    seconds, config = case.mean_seconds(partial(ask, epsilon=1e-6), [case.sources])
    return Figure(seconds, exact * _MANY / count, f"exact ppr, scaled from {count}", config)


def beside_recorded(algorithm: str, peer: str, case: Case) -> Figure | None:
    """As the peers were timed: with all but ppr's top left on the device."""
    if not (case.on_gpu and case.name in RECORDED_ON):
        return None
    recorded = RECORDED[algorithm, peer][1][RECORDED_ON.index(case.name)] / 1e3
    inputs = case.sources if ALGORITHMS[algorithm].takes_source else [None]
    asked = {"top": 20} if algorithm == "ppr" else {"on_device": True}
    ways = _in_given_order(case) if algorithm == "cc" else [case.prepared(algorithm)]
    seconds, config = min(case.mean_seconds(partial(way.query, **asked), inputs) for way in ways)
    return Figure(seconds, recorded, f"{peer}, as recorded", config)


def _in_given_order(case: Case) -> Iterator[Any]:
    """The likeliest ways to run CC with no renumbering, which does part of its work in advance."""
    configs = space.candidates("cuda", Problem(case.graph, ALGORITHMS["cc"]), ("device",))
    given = [one for one in configs if one.order == "given"]
    for config in dict.fromkeys([*given[:_LIKELIEST], *(one for one in given if one.lead)]):
        with eegraph_tune.prepare(case.loaded, "cc", config=config.name) as prepared:
            yield prepared


def download(size: int, case: Case) -> Figure | None:
    if not case.on_gpu:
        return None
    with open_engine(EngineOptions("cuda")) as engine:
        arena = engine.context.allocator.on_device({"values": size})
        fetch = partial(engine.context.transfers.download, arena.pointers["values"], size)
        seconds, _ = case.mean_seconds(fetch, [np.dtype(np.uint8)])
        arena.close()
    return Figure(
        seconds, size / _LEAST_DOWNLOAD_RATE, "35 GB/s", f"{size / seconds / 1e9:.1f} GB/s"
    )


def plain(algorithm: str, case: Case) -> Figure | None:
    """Beside the quickest library on a CPU; on a GPU, beside the query and its bytes alone."""
    if algorithm in ("apsp", "friends") and not case.is_small:
        return None
    prepared, definition = case.prepared(algorithm), ALGORITHMS[algorithm]
    inputs = case.sources[:1] if definition.takes_source else [None]
    seconds, config = case.mean_seconds(prepared.query, inputs)
    result = prepared.query(inputs[0]).raw
    if case.on_gpu:
        query, _ = case.mean_seconds(partial(prepared.query, on_device=True), inputs)
        return Figure(
            seconds, query + result.nbytes / _LINK_RATE, "the query and its bytes", config
        )
    with suppress(KeyError, ImportError):
        given, ones = tuple(_OPTIONS.get(algorithm, {}).items()), np.ones(case.graph.vertices)
        problem = Problem(case.graph, definition, given, vector=ones)
        times = library_routines.ROUTINES[algorithm](problem, result)
        return Figure(seconds, min(times.values()), min(times, key=times.__getitem__), config)
    return Figure(seconds, case.plain("sssp"), "a plain SSSP", config)


def cusparse(case: Case) -> Figure | None:
    if not case.on_gpu:
        return None
    prepared = case.prepared("spmv")
    seconds, config = case.mean_seconds(lambda _: prepared.query(on_device=True), [0])
    problem = Problem(case.graph, ALGORITHMS["spmv"], vector=np.ones(case.graph.vertices))
    return Figure(
        seconds, library_routines.cusparse_spmv(problem, prepared.query().raw), "cuSPARSE", config
    )


def whole_command(algorithm: str, flags: str, case: Case) -> Figure | None:
    """Beside starting Python with the engine's library, which no command can avoid."""
    if not case.is_small:
        return None
    with tempfile.TemporaryDirectory() as folder:
        (target := Path(folder, "target")).write_text(f"{case.sources[-1]}\n")
        words = flags.format(source=case.sources[0], other=case.sources[1], target=target).split()
        words += ["--backend", case.backend, "--output", str(Path(folder, "result.csv"))]
        seconds = min(command("run", case.path, "--algorithm", algorithm, *words)[0] for _ in "ab")
    start = "import cupy; cupy.cuda.runtime.free(0)" if case.on_gpu else "import numba"
    began = perf_counter()
    subprocess.run([sys.executable, "-c", start], check=True)
    return Figure(seconds, perf_counter() - began, f"`{start.partition(';')[0]}`")


def in_networkx(function: str, ends: int, case: Case) -> Figure | None:
    """A later call, on a graph that has been converted, beside NetworkX's own."""
    import networkx as nx

    if not case.is_small:
        return None
    nx.config.backends.eegraph.backend = case.backend
    nx.config.warnings_to_ignore.add("cache")
    pair = [case.graph.ids.find(end) for end in case.pairs[0]]
    ask = partial(getattr(nx, function), case.network, *pair[:ends])
    ours, theirs = (median_seconds(partial(ask, backend=name)) for name in ("eegraph", "networkx"))
    return Figure(ours, theirs, "NetworkX")


def rows() -> Iterator[Row]:
    """Those whose limits are promised come first."""
    yield Row("sssp paths", partial(paths, "sssp"), 2.5, True)
    yield Row("sssp nearest", partial(nearest, "sssp"), 2.5, True)
    yield Row("sssp route", partial(route, "sssp"), 1, True)
    for name in ("sssp", "bfs"):
        yield Row(f"{name} route, peer", partial(route_beside_networkit, name), 1 / 2, True)
    yield Row("ppr epsilon", pushed_ppr, 1 / 20, True)
    for megabytes in (16, 64):
        yield Row(f"download {megabytes} MB", partial(download, megabytes * 10**6), 1, True)
    for (name, peer), (gain, _) in RECORDED.items():
        yield Row(f"{name} by {peer}", partial(beside_recorded, name, peer), 1 / gain, True, True)
    yield from (Row(f"{name} plain", partial(plain, name)) for name in PLAIN)
    yield from (Row("spmv, peer", cusparse), Row("ppr one", one_ppr), Row("bfs two hops", two_hops))
    for name in ("bfs", "sswp"):
        yield Row(f"{name} paths", partial(paths, name))
        yield Row(f"{name} nearest", partial(nearest, name))
        yield Row(f"{name} route", partial(route, name))
    yield Row("sssp nearest frame", nearest_frame)
    yield from (Row(f"{name} summaries", partial(summaries, name)) for name in ("bfs", "sssp"))
    commands = {f"{name} plain": "--pivots 16" * (name == "bc") for name in PLAIN if name != "apsp"}
    commands |= {
        "sssp route": "--source {source} --targets {target} --predecessors",
        "sssp nearest": "--source {source} --source {other} --nearest",
        "ppr one": "--source {source} --top 20",
        "ppr epsilon": "--source {source} --top 20 --epsilon 1e-6",
    }
    for name, flags in commands.items():
        yield Row(f"command {name}", partial(whole_command, name.split()[0], flags))
    calls = {"single_source_shortest_path_length": 1, "single_source_dijkstra": 1, "pagerank": 0}
    calls |= {"number_connected_components": 0, "bidirectional_dijkstra": 2}
    for name, ends in calls.items():
        yield Row(f"networkx {name}", partial(in_networkx, name, ends))
