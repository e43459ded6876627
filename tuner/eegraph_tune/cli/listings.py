"""The commands that only look: `configs`, `history` and `doctor`."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from itertools import product
from typing import TYPE_CHECKING, Annotated, Any

import typer

from eegraph_tune.cli import options
from eegraph_tune.cli.display import note, print_table
from eegraph_tune.errors import InputError
from eegraph_tune.support.text import printable

if TYPE_CHECKING:
    from eegraph_tune.algorithms.base import Algorithm
    from eegraph_tune.engines.config import Config
    from eegraph_tune.profiles.store import PastChoice


def configs(
    name: Annotated[
        str | None,
        typer.Argument(help="A configuration or an alias to explain.", show_default=False),
    ] = None,
    algorithm: options.ListedAlgorithms = None,
    backend: options.Backend = "auto",
    as_json: options.Json = False,
) -> None:
    """List the standard configurations, likeliest winners first, or explain one. Needs no GPU."""
    from eegraph_tune.algorithms.registry import ALGORITHMS, algorithm_named
    from eegraph_tune.engines import BACKENDS, choose_backend, space

    chosen = backend if backend in BACKENDS else choose_backend(backend)
    if name is not None:
        backends = (*BACKENDS,) if backend == "auto" else (chosen,)
        _explain(name, list(map(algorithm_named, algorithm or ALGORITHMS)), backends, as_json)
        return
    listed: list[dict[str, Any]] = []
    for one in dict.fromkeys(map(algorithm_named, algorithm or ALGORITHMS)):
        aliases = space.aliases(chosen, one)
        for config in space.listed(chosen, one):
            known_as = [alias for alias, meant in aliases.items() if meant == config]
            context = {"algorithm": one.name, "backend": chosen, "aliases": known_as}
            listed.append(config.describe() | context)
    if as_json:
        print(json.dumps(listed, indent=2))
        return
    rows = [(entry["algorithm"], entry["name"], ", ".join(entry["aliases"])) for entry in listed]
    print_table([("algorithm", f"configuration ({chosen})", "aliases"), *rows])


def _explain(
    name: str, algorithms: Sequence["Algorithm"], backends: Sequence[str], as_json: bool
) -> None:
    from eegraph_tune.cli import meanings
    from eegraph_tune.engines import space
    from eegraph_tune.engines.config import AXES

    runs: dict[Config, dict[str, list[str]]] = {}
    refusals = []
    for backend, algorithm in product(backends, algorithms):
        try:
            config = space.resolve(backend, algorithm, name)
            runs.setdefault(config, {}).setdefault(backend, []).append(algorithm.name)
        except InputError as error:
            refusals.append(error)
    if not runs:
        raise refusals[0]
    explained = []
    for config, takers in runs.items():  # an alias means another configuration for PageRank
        parts = [(axis, value := getattr(config, axis), meanings.VALUES[value]) for axis in AXES]
        parts += [(key, n, meanings.NUMBERS[key].format(n)) for key, n in config.numbers.items()]
        said = {key: meaning for key, _, meaning in parts}
        explained.append(config.describe() | {"algorithms": takers, "meanings": said})
        if not as_json:
            rows = [("", key, str(value), meaning) for key, value, meaning in parts]
            rows += [("", "runs on", key, ", ".join(names)) for key, names in takers.items()]
            typer.secho(config.name, bold=True)
            print_table(rows)
    if as_json:
        print(json.dumps(explained, indent=2))


def history(as_json: options.Json = False) -> None:
    """List past recommendations and their selection errors, oldest first."""
    from eegraph_tune.profiles.store import open_store

    with open_store(needed=False) as store:
        choices = store.history()
    if as_json:
        print(json.dumps([asdict(choice) for choice in choices], indent=2))
    elif choices:
        header = "when (UTC)", "graph", "device", "objective", "queries", "algorithm"
        rows = map(_history_row, choices)
        print_table([(*header, "configuration", "basis", "selection error"), *rows])
    else:
        note("no run of `recommend` has finished yet")


def _history_row(choice: "PastChoice") -> tuple[str, ...]:
    error = "-"
    if choice.selection_error is not None:
        error = f"{choice.selection_error:.1%}{'' if choice.scope == 'all' else ' or more'}"
    when = choice.created[:16].replace("T", " ")
    workload = choice.graph, choice.device, choice.objective, str(choice.queries), choice.algorithm
    return tuple(map(printable, (when, *workload, choice.config, choice.basis, error)))


def doctor(
    architectures: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[ARCH]...",
            help="For --compile, such as sm_86; this machine's GPUs by default.",
            show_default=False,
        ),
    ] = None,
    compile_all: Annotated[
        bool,
        typer.Option("--compile", help="Compile every CUDA module instead. ARCH needs no GPU."),
    ] = False,
    types: Annotated[
        str | None,
        typer.Option(
            metavar="WHICH",
            help="For --compile: all, or each file once in its narrow or its wide types.",
        ),
    ] = None,
) -> None:
    """Say what this machine can run and measure, and how to get what is missing."""
    if compile_all:
        from eegraph_tune.cli.compile_check import check_compiler

        check_compiler(architectures or (), types or "all")
        return
    if architectures or types:
        raise InputError(f"{'an architecture' if architectures else '--types'} needs --compile")
    from eegraph_tune.cli.doctor import diagnose

    diagnose()
