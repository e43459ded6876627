"""The commands on configurations and past runs: `configs`, `history` and `import`."""

from itertools import product
from pathlib import Path
from typing import Any

from eegraph_tune.algorithms.base import Algorithm
from eegraph_tune.algorithms.registry import ALGORITHMS, algorithm_named
from eegraph_tune.cli import meanings
from eegraph_tune.cli.display import note, print_facts, print_json, print_table
from eegraph_tune.engines import BACKENDS, choose_backend, space
from eegraph_tune.engines.config import AXES, Config
from eegraph_tune.errors import InputError
from eegraph_tune.support.text import counted, printable


def configs(name: str | None, algorithm: list[str] | None, backend: str, as_json: bool) -> None:
    algorithms = list(dict.fromkeys(map(algorithm_named, algorithm or ALGORITHMS)))
    chosen = backend if backend in BACKENDS else choose_backend(backend)
    if name is not None:
        return _explain(name, algorithms, [*BACKENDS] if backend == "auto" else [chosen], as_json)
    listed: list[dict[str, Any]] = []
    for one in algorithms:
        aliases = space.aliases(chosen, one)
        for config in space.listed(chosen, one):
            known_as = [alias for alias, meant in aliases.items() if meant == config]
            context = {"algorithm": one.name, "backend": chosen, "aliases": known_as}
            listed.append(config.describe() | context)
    if as_json:
        return print_json(listed)
    rows = [(entry["algorithm"], entry["name"], ", ".join(entry["aliases"])) for entry in listed]
    print_table([("algorithm", f"configuration ({chosen})", "aliases"), *rows])


def _explain(name: str, algorithms: list[Algorithm], backends: list[str], as_json: bool) -> None:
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
            rows = [(key, str(value), meaning) for key, value, meaning in parts]
            rows += [("runs on", key, ", ".join(names)) for key, names in takers.items()]
            print_facts(config.name, rows)
    if as_json:
        print_json(explained)


def history(as_json: bool) -> None:
    from eegraph_tune.profiles.store import open_store

    with open_store(needed=False) as store:
        choices = store.history()
    if as_json:
        return print_json(choices)
    if not choices:
        return note("no run of `recommend` has finished yet")
    keys = "graph", "device", "objective", "queries", "algorithm", "config", "basis"
    rows = [["when (UTC)", *keys, "selection error"]]
    for choice in choices:
        when, error = choice["created"][:16].replace("T", " "), choice["selection_error"]
        shown = "-" if error is None else f"{error:.1%}" + " or more" * (choice["scope"] != "all")
        rows.append([when, *(str(choice[key]) for key in keys), shown])
    print_table(rows)


def import_(profiles: list[Path]) -> None:
    from eegraph_tune.profiles.importing import import_profiles
    from eegraph_tune.profiles.profile import name_of

    for profile, is_new, runs in import_profiles(profiles, note):
        origin = printable(f"{name_of(profile)} from {profile['device']['name']}")
        examples = f", with {counted(runs, 'validated run')}" if runs else ""
        print(f"{'Imported' if is_new else 'Already had'} {origin}{examples}")
