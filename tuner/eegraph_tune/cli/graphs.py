"""The commands that work on graph files: info, convert, generate and sample."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from eegraph_tune import formats
from eegraph_tune.cli.display import note, print_json, tell
from eegraph_tune.cli.graph_input import read_graph
from eegraph_tune.errors import InputError
from eegraph_tune.formats import History
from eegraph_tune.formats.base import size_of
from eegraph_tune.formats.saving import output_format
from eegraph_tune.graph import orders
from eegraph_tune.graph.csr import Graph
from eegraph_tune.graph.fingerprint import fingerprint
from eegraph_tune.running.building import engine_for
from eegraph_tune.support.options import ORDERS, Values, check_choice


def info(graph: Path, as_json: bool, **options: Any) -> None:
    from eegraph_tune.graph.features import measure

    loaded = read_graph(graph, options, one_pass=True)
    facts = loaded.facts() | {"fingerprint": fingerprint(loaded.graph)}
    features = asdict(measure(loaded.graph))
    if as_json:
        return print_json(facts | {"features": features, "notes": loaded.notes})
    for name, value in (facts | features).items():
        if value is not None:
            shown = repr(value) if name == "max_degree_vertex" else _for_reading(value)
            print(f"{name.replace('_', ' '):<20}{shown}")


def convert(graph: Path, output: Path, to: str | None, order: str | None, **options: Any) -> None:
    written = output_format(output, to, [graph]).name
    if order is not None:
        check_choice("order", order, ("given", *ORDERS))
    if order in ORDERS and written != "graph.bin":
        raise InputError(f"only a graph.bin can store an order, and {output} would be {written}")
    engine = engine_for(options)
    loaded = read_graph(graph, options, needs_weights=True, one_pass=True, engine=engine)
    converted = loaded.graph if order is None else replace(loaded.graph)
    if order is not None and order in ORDERS:
        orders.store(converted, orders.renumbered(converted, order))
    _write(converted, output, to, loaded.inputs, loaded.history)


def generate(kind: str, output: Path, to: str | None, **options: Any) -> None:
    from eegraph_tune.graph import generators

    output_format(output, to)
    drawn = generators.generate(kind, options["scale"], options["degree"], _seed(options))
    made = formats.adjusted(formats.Read(drawn), formats.ReadOptions.of(options), kind)
    tell(f"Generated {made.summary}")
    _write(made.graph, output, to, [], made.history)


def sample(graph: Path, output: Path, to: str | None, fraction: float, **options: Any) -> None:
    from eegraph_tune.graph import sampling

    output_format(output, to, [graph])
    seed, loaded = _seed(options), read_graph(graph, options, needs_weights=True, one_pass=True)
    sources = [loaded.graph.ids.require(label) for label in options["source"] or ()]
    part = sampling.sample(loaded.graph, fraction, seed, options["sampler"], sources)
    _write(replace(part.graph, weight_fault=loaded.graph.weight_fault), output, to, loaded.inputs)


def _seed(options: Values) -> int:
    if options["seed"] < 0:
        raise InputError("--seed must be 0 or more")
    return options["seed"]


def _write(
    graph: Graph, path: Path, to: str | None, inputs: Sequence[Path], history: History | None = None
) -> None:
    notes = formats.save(graph, path, to, inputs, history)
    tell(f"Wrote {path} as {output_format(path, to).name}: {size_of(graph)}")
    note(*notes)


def _for_reading(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int):
        return f"{value:,}"
    return f"{value:.4g}" if isinstance(value, float) else str(value)
