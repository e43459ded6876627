"""Replays the recorded wide space, and shows how close a search comes in a fifth of the trials.

    python benchmarks/wide_search.py          needs no GPU; exits with 1 on a miss
    python benchmarks/wide_search.py --tpe    also tries Optuna's default sampler, which is slow

A figure is the query time of the best configuration found over that of the best one recorded: the
geometric mean over the seeds, and in brackets the worst seed. A search starts cold, or from the
head of the standard list; those trials count. Random search has the same start and never repeats.
"""

import argparse
import random
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean

import numpy as np
import optuna
from optuna.distributions import BaseDistribution, CategoricalDistribution

from eegraph_tune.algorithms.registry import CORE
from eegraph_tune.errors import InputError
from eegraph_tune.model import records
from eegraph_tune.model.replay import ReplayTrialRunner
from eegraph_tune.search.budget import Budget
from eegraph_tune.search.contest import Rules
from eegraph_tune.search.explore import explore
from eegraph_tune.search.goal import Goal
from eegraph_tune.search.race import SHORTLIST
from eegraph_tune.search.similarity import ConfigSimilarity
from eegraph_tune.space import SPACES
from eegraph_tune.space.config import AXES, NUMBERS, Config

TARGET = 1.03
CORPUS = Path(__file__).parents[1] / "profiles" / "h100.jsonl.gz"
STARTS = ("cold", "warm")


@dataclass(frozen=True)
class Case:
    title: str
    timings: records.GraphTimings
    configs: list[Config]
    standard: list[Config]

    @staticmethod
    def of(wide: records.Wide, backend: str) -> "Case":
        runs = wide.full.runs
        listed = SPACES[backend].standard(CORE[wide.algorithm])
        configs = [Config.parse(name) for name in sorted(runs)]
        standard = [config for config in listed if config.name in runs]
        return Case(f"{wide.graph} {wide.algorithm}", wide.full, configs, standard)

    @property
    def trials(self) -> int:
        return len(self.configs) // 5

    def regret(self, tried: Sequence[Config]) -> float:
        """The quickest of these over the quickest recorded."""
        return min(map(self.seconds, tried)) / min(map(self.seconds, self.configs))

    def seconds(self, config: Config) -> float:
        run = self.timings.runs[config.name]
        return run.seconds if run.status == "ok" else float("inf")


Search = Callable[[Case, Sequence[Config], int], list[Config]]
"""Given a case, a start and a seed, the configurations among which it would choose."""


def by_optuna(case: Case, start: Sequence[Config], seed: int) -> list[Config]:
    rules, trial_runner = Rules(Goal().on_resident(), seed), ReplayTrialRunner(case.timings)
    found = explore(trial_runner, case.configs, start, rules, Budget(), case.title, case.trials)
    return [trial.config for trial in found]


def by_chance(case: Case, start: Sequence[Config], seed: int) -> list[Config]:
    shuffled = random.Random(seed).sample(case.configs, len(case.configs))
    return list(dict.fromkeys([*start, *shuffled]))[: case.trials]


def by_tpe(case: Case, start: Sequence[Config], seed: int) -> list[Config]:
    """A parameter for each axis and number. A proposal stands for the nearest untried entry."""
    values = {key: sorted({getattr(c, key) for c in case.configs}) for key in (*AXES, *NUMBERS)}
    choices: dict[str, BaseDistribution] = {
        k: CategoricalDistribution(v) for k, v in values.items()
    }
    study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=seed))
    untried = list(case.configs)
    tried: list[Config] = []
    while len(tried) < case.trials:
        if len(tried) < len(start):
            config = start[len(tried)]
        else:
            asked = study.ask(choices)
            study.tell(asked, state=optuna.trial.TrialState.FAIL)
            config = untried[
                np.argmax(ConfigSimilarity([Config(**asked.params), *untried]).to(0)[1:])
            ]
        untried.remove(config)
        tried.append(config)
        params = {key: getattr(config, key) for key in choices}
        seconds = case.seconds(config)
        study.add_trial(optuna.create_trial(params=params, distributions=choices, value=seconds))
    return tried


def regrets(case: Case, search: Search, start: str, seeds: int) -> list[float]:
    favourites = case.standard[:SHORTLIST] if start == "warm" else []
    return [case.regret(search(case, favourites, seed)) for seed in range(seeds)]


def milliseconds_a_trial(case: Case) -> float:
    """The search's own work and the replay's."""
    began = time.process_time()
    by_optuna(case, [], 0)
    return 1e3 * (time.process_time() - began) / case.trials


def row(title: str, *cells: object) -> None:
    print(f"{title:30}" + "".join(f"{cell!s:>15}" for cell in cells), flush=True)


def summary(found: Sequence[float]) -> str:
    return f"{geometric_mean(found):.3f} ({max(found):.2f})"


def compare(cases: Sequence[Case], searches: dict[str, Search], seeds: int) -> bool:
    """Print the table, and tell whether Optuna met the target and beat chance from both starts."""
    results: dict[tuple[str, str], list[float]] = {(n, s): [] for s in STARTS for n in searches}
    row("", "trials", "standard list", *(f"{name} {start}" for name, start in results))
    for case in cases:
        found = {(n, s): regrets(case, searches[n], s, seeds) for n, s in results}
        trials, standard = f"{case.trials} of {len(case.configs)}", case.regret(case.standard)
        row(case.title, trials, f"{standard:.3f}", *map(summary, found.values()))
        for column, figures in found.items():
            results[column] += figures
    overall = geometric_mean(case.regret(case.standard) for case in cases)
    row("all", "", f"{overall:.3f}", *map(summary, results.values()))
    shares = (np.mean(np.array(figures) <= TARGET) for figures in results.values())
    row(f"runs within {TARGET - 1:.0%}", "", "", *(f"{share:.0%}" for share in shares))
    mean = {column: geometric_mean(figures) for column, figures in results.items()}
    return all(
        mean["optuna", s] <= TARGET and mean["optuna", s] < mean["random", s] for s in STARTS
    )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--corpus", type=Path, default=CORPUS)
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--tpe", action="store_true", help="add Optuna's default sampler")
    options = parser.parse_args()
    if options.seeds < 1:
        parser.error("--seeds must be 1 or more")
    try:
        corpus = records.read(options.corpus)
    except InputError as error:
        parser.error(str(error))
    cases = [Case.of(wide, corpus.origin.backend) for wide in corpus.wide.values()]
    if not cases:
        parser.error(f"{options.corpus} has no recording of the wide space")
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    searches: dict[str, Search] = {"optuna": by_optuna, "random": by_chance}
    print(f"Recorded on {corpus.origin.device}; {options.seeds} seeds")
    met = compare(cases, searches | ({"tpe": by_tpe} if options.tpe else {}), options.seeds)
    print(f"Overhead: at most {max(map(milliseconds_a_trial, cases)):.2f} ms a trial")
    print("Target met" if met else "Target missed")
    sys.exit(0 if met else 1)


if __name__ == "__main__":
    main()
