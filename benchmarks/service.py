"""Times and meters a prepared graph that serves concurrent callers. The cheap rows come first.

lone    A lone caller's latency, over that of the checkout which --before names.
threads 256 one-source summaries from 64 threads, against the same in turn.
energy  Joules a query at full load, tuned over one at a time.
guide   The figures of the case in docs/guides/energy.md.
replay  A profile's joules and 99th percentile against a long replay, at two rates.
"""

import argparse
import asyncio
import gc
import json
import math
import os
import subprocess
import sys
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from functools import cache, cached_property, partial
from pathlib import Path
from statistics import geometric_mean, median
from time import perf_counter

import numpy as np

import eegraph_tune
import harness

ROWS = ("lone", "threads", "energy", "guide", "replay")
ROAD = "USA-road-FLA"
GRAPHS = (ROAD, "loc-gowalla", "kron22")
THREADS_TARGETS = {ROAD: 20, "kron22": 4}
QUERIES = {"bfs": {"summary": True}, "sssp": {"summary": True}, "ppr": {"top": 20}}
REQUESTS, THREADS = 256, 64
BEGAN = perf_counter()


def lone_latencies(path, backend, config=None):
    """Uses only what the older checkout has too."""
    with eegraph_tune.prepare(path, "bfs", backend=backend, config=config) as graph:
        source = graph.ids[0].item()
        asks = {
            "query": partial(graph.query, source),
            "query_many": partial(graph.query_many, [source], summary=True),
        }
        return graph.config, {name: harness.median_seconds(ask, 0.3) for name, ask in asks.items()}


class Case:
    """One kind of query on one graph. The package's own modules are imported late, for --before."""

    def __init__(self, name, algorithm, options):
        from eegraph_tune.graph.sources import draw_sources

        self.title, self.algorithm, self.options = f"{algorithm} on {name}", algorithm, options
        self.loaded = loaded(name, options.work, options.shared)
        self.vertices = draw_sources(self.loaded._given.graph, 1024).tolist()
        self.ids = self.loaded.ids[self.vertices].tolist()
        self.keywords = QUERIES[algorithm]

    def prepare(self, **policy):
        keywords = self.keywords | policy | {"backend": self.options.backend}
        return eegraph_tune.prepare(self.loaded, self.algorithm, **keywords)

    def ask(self, graph, number):
        return graph.query_many([self.ids[number % len(self.ids)]])

    @cached_property
    def one_at_a_time(self):
        """A lone query's seconds and joules, through the public methods and with no pause."""
        from eegraph_tune.measure.energy.meter import Meter

        with self.prepare() as graph, ThreadPoolExecutor(1) as pool:
            resident, problem, times = graph._resident, graph._requests._problem, []
            self.setup = resident.options.engine, problem, resident.ready(problem).config
            self.ask(graph, 0)
            with Meter(resident.engine.info()) as meter:
                window = pool.submit(meter.window, 0.1)
                while len(times) < 5 or not window.done():
                    times.append(seconds_of(partial(self.ask, graph, len(times))))
        power = window.result()
        return median(times), power and power.watts * sum(times) / len(times)

    @property
    def limit(self):
        return max(10 * self.one_at_a_time[0], 0.02)

    @contextmanager
    def tuner(self):
        """What `recommend --rate` runs in its worker, with one table for every rate."""
        from eegraph_tune.serving.costs import costs_of
        from eegraph_tune.serving.demand import Demand
        from eegraph_tune.serving.study import confirmed
        from eegraph_tune.serving.traffic import Traffic

        demand, seconds = Demand(1e9, self.limit), self.options.search_seconds
        with Traffic(*self.setup, self.vertices) as traffic:
            if not hasattr(self, "costs"):
                self.costs = costs_of(traffic, demand, 2 * seconds)

            def tuned(**changes):
                asked = replace(demand, **changes)
                return confirmed(traffic, self.costs, asked, "energy", 0, seconds)

            yield traffic, tuned

    @cached_property
    def at_full_load(self):
        with self.tuner() as (_, tuned):
            return tuned()


@cache
def loaded(name, work, shared):
    return eegraph_tune.load(harness.graph_file(name, argparse.Namespace(work=work, shared=shared)))


def seconds_of(work):
    began = perf_counter()
    work()
    return perf_counter() - began


def say(text):
    print(f"       [{perf_counter() - BEGAN:.0f} s] {text}", flush=True)


def compile_all(case, options):
    """Side by side, where the first query of each kind would compile one module after another."""
    from eegraph_tune.algorithms.base import Ends, Problem
    from eegraph_tune.algorithms.registry import ALGORITHMS
    from eegraph_tune.engines import choose_backend, open_engine
    from eegraph_tune.engines.base import EngineOptions

    graph, ends = case.loaded._given.graph, Ends.of(case.vertices[:THREADS])
    problems = [Problem(graph, ALGORITHMS[name], ends=ends) for name in options.algorithms]
    problems += [replace(one, ends=None) for one in problems if one.algorithm.methods]
    with open_engine(EngineOptions(choose_backend(options.backend))) as engine:
        if engine.info().on_gpu:
            engine.precompile(problems)


def lone(cases, options, verdict):
    if not options.before:
        return say("the lone caller's row needs --before")
    path = harness.graph_file(options.graphs[min(1, len(options.graphs) - 1)], options)
    config, now = lone_latencies(path, options.backend)
    paths = os.pathsep.join([str(options.before / "tuner"), os.environ.get("PYTHONPATH", "")])
    command = [sys.executable, __file__, "--lone", path, config, "--backend", options.backend]
    older = subprocess.check_output(command, env=os.environ | {"PYTHONPATH": paths})
    for name, before in json.loads(older).items():
        title = f"a lone {name} on {path.stem}, {now[name] * 1e6:.0f} us over {before * 1e6:.0f}"
        verdict.at_most(title, now[name] / before, 1.05, "times")


def threads(cases, options, verdict):
    for name in (name for name in options.graphs if name in THREADS_TARGETS):
        case, gate = cases(name, "bfs"), threading.Barrier(THREADS)
        with case.prepare() as graph, ThreadPoolExecutor(THREADS) as pool:

            def caller(first, case=case, graph=graph, gate=gate):
                gate.wait()
                began = perf_counter()
                results = [case.ask(graph, one) for one in range(first, REQUESTS, THREADS)]
                return began, perf_counter(), results

            def rush(pool=pool):
                begins, ends, results = zip(*pool.map(caller, range(THREADS)), strict=True)
                return max(ends) - min(begins), results

            case.ask(graph, 0)
            began = perf_counter()
            alone = [case.ask(graph, one) for one in range(REQUESTS)]
            in_turn = perf_counter() - began
            rush()
            for kind in graph._requests._kinds.values():
                if kind._choosing:
                    kind._choosing.join()
            rushes = sorted((rush() for _ in range(5)), key=lambda made: made[0])
        seconds, results = rushes[2]
        pairs = zip((own[n] for n in range(4) for own in results), alone, strict=True)
        is_right = all(one.to_arrow().equals(other.to_arrow()) for one, other in pairs)
        say(f"{in_turn * 1e3:.0f} ms in turn, {seconds * 1e3:.1f} by {results[0][1].config}")
        verdict.holds(f"{case.title}: each thread gets a lone caller's answer", is_right)
        verdict.at_least(f"{case.title}, 64 threads", in_turn / seconds, THREADS_TARGETS[name], "x")


def described(service):
    policy = " ".join(f"{key}={service['policy'][key]:.3g}" for key in ("batch", "lanes", "share"))
    joules = f", {service['joules_per_query'] * 1e3:.4g} mJ" if service["joules_per_query"] else ""
    return (
        f"{policy} wait={service['policy']['max_wait'] * 1e3:.2g} ms, "
        f"{service['served_rate']:.0f}/s, p99 {service['p99_seconds'] * 1e3:.3g} ms{joules}"
    )


def energy(cases, options, verdict):
    ratios, wanted = [], [(g, a) for g in options.graphs for a in options.algorithms]
    for name, algorithm in wanted:
        if perf_counter() - BEGAN > options.seconds:
            break
        case = cases(name, algorithm)
        try:
            (seconds, joules), service = case.one_at_a_time, case.at_full_load
        except eegraph_tune.TuneError as error:
            verdict.holds(f"{case.title} failed: {error}", False)
            continue
        alone = f"{seconds * 1e3:.3g} ms" + (f" and {joules * 1e3:.4g} mJ" if joules else "")
        say(f"{case.title}: alone {alone}; tuned {described(service)}")
        if options.verbose:
            for cell in case.costs.cells:
                say(f"  {cell.policy.batch} x {cell.policy.lanes} x {cell.policy.share}: "
                    f"{(cell.full or cell.alone).seconds * 1e3:.3g} ms")  # fmt: skip
        is_within = service["p99_seconds"] <= case.limit
        verdict.holds(f"{case.title}: p99 within {case.limit * 1e3:.3g} ms", is_within)
        ratios += [service["joules_per_query"] / joules] if joules else []
    if not ratios:
        return say("no energy was metered")
    title = f"tuned over one at a time, in {len(ratios)} of {len(wanted)} cases"
    verdict.at_most(title, geometric_mean(ratios), 1 / 3, "times the joules")


def guide(cases, options, verdict):
    from eegraph_tune.report.service import facts

    with cases(options.graphs[0], "bfs").tuner() as (traffic, tuned):
        service = tuned(rate=500, max_latency=0.05, price=0.15, currency="EUR", carbon=300)
    for label, text in facts({"device": {"backend": traffic.device.backend}}, service):
        say(f"{label:9} {text}")


def replay(cases, options, verdict):
    from eegraph_tune.serving import queueing
    from eegraph_tune.serving.traffic import replay as replayed

    case = cases(options.graphs[0], "bfs")
    most = case.at_full_load["served_rate"]
    with case.tuner() as (traffic, tuned):
        services = {share: tuned(rate=share * most) for share in (0.05, 0.7)}
        left = (options.seconds - (perf_counter() - BEGAN)) / len(services) - 0.5
        seconds = max(1, min(options.replay_seconds, left))
        for share, service in services.items():
            rate, count = service["served_rate"], math.ceil(service["served_rate"] * seconds)
            with case.prepare(**service["policy"] | {"max_queue": count}) as graph:

                def ask(number, graph=graph):
                    return graph.query_many_async([case.ids[number % len(case.ids)]])

                asyncio.run(replayed(ask, np.zeros(2 * service["policy"]["lanes"])))
                first, times = traffic.meter.count(), queueing.arrivals(rate, count, math.inf, 7)
                latencies = asyncio.run(replayed(ask, times))
                last = traffic.meter.count()
            title = f"{share:.0%} of max_rate for {seconds:.0f} s"
            p99 = np.percentile(latencies, 99)
            say(f"{title}: the profile has {described(service)}; replayed p99 {p99 * 1e3:.3g} ms")
            verdict.at_most(f"{title}, p99", abs(service["p99_seconds"] / p99 - 1), 0.25, "off")
            if first is not None:
                error = abs(service["joules_per_query"] / ((last - first) / count) - 1)
                verdict.at_most(f"{title}, joules", error, 0.1, "off")


def main():
    warnings.simplefilter("ignore")
    parser = harness.parser(__doc__)
    parser.add_argument("--rows", nargs="+", choices=ROWS, default=ROWS)
    parser.add_argument("--graphs", nargs="+", default=GRAPHS, help="the first is replayed")
    parser.add_argument("--algorithms", nargs="+", choices=QUERIES, default=list(QUERIES))
    parser.add_argument("--backend", default="auto")
    parser.add_argument("--before", type=Path, help="a checkout whose callers take turns")
    parser.add_argument("--seconds", type=float, default=math.inf, help="begin no row after this")
    parser.add_argument("--search-seconds", type=float, default=0.7, help="of a tuner's replay")
    parser.add_argument("--replay-seconds", type=float, default=30, help="if there is time")
    parser.add_argument("--verbose", action="store_true", help="print each table of costs")
    parser.add_argument("--lone", nargs=2, help=argparse.SUPPRESS)
    options, verdict = parser.parse_args(), harness.Verdict()
    if options.lone:
        path, config = options.lone
        return print(json.dumps(lone_latencies(path, options.backend, config)[1]))
    cases = cache(partial(Case, options=options))
    compile_all(cases(options.graphs[0], "bfs"), options)
    for row in (row for row in options.rows if perf_counter() - BEGAN < options.seconds):
        gc.freeze()  # as a service does once it has started, so that no collection is long
        try:
            globals()[row](cases, options, verdict)
        except (eegraph_tune.TuneError, subprocess.CalledProcessError) as error:
            verdict.holds(f"the row {row} failed: {error}", False)
    return verdict.status


if __name__ == "__main__":
    sys.exit(main())
