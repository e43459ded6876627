"""Replays the recorded wide space, and shows how close a search comes in a fifth of the trials.

    python benchmarks/wide_search.py          needs no GPU

A figure is the query time of the best configuration found over that of the best one recorded: the
geometric mean over the seeds. Every search starts from the favourites of a prior that saw no graph
of the case's family, and those trials count.
"""

import random
from dataclasses import replace
from statistics import geometric_mean

from eegraph_tune.choose import corpus
from eegraph_tune.choose.explore import STARTS, explore
from eegraph_tune.choose.forecast import Forecaster
from eegraph_tune.choose.goal import Goal
from eegraph_tune.choose.prior import Situation
from eegraph_tune.choose.race import Race, Rules
from eegraph_tune.choose.scoring import ReplayedTrials
from eegraph_tune.choose.train import fit

RULES, SEEDS = Rules(Goal().on_resident()), range(10)


def regrets(recorded: corpus.Corpus, case: corpus.Case) -> tuple[float, float, float]:
    """Of the favourites alone, of Optuna and of random search."""
    others = [one for one in recorded.cases.values() if one.family != case.family]
    prior = fit(recorded.origin, [(one, 1) for one in others if one.query.pool == case.query.pool])
    expected = Forecaster(prior, Situation.recorded(case, recorded.origin.device)).forecast(RULES)
    runs = case.wide.by_config
    seconds = {config: run.seconds for config, run in runs.items() if run.status == "ok"}
    starts = [config for config in expected.outcome.ranking.configs() if config in runs][:STARTS]
    trials, rest = len(runs) // 5, [config for config in runs if config not in starts]

    def regret(tried: list) -> float:
        return min(seconds[one] for one in tried if one in seconds) / min(seconds.values())

    def by_optuna(seed: int) -> list:
        race = Race(ReplayedTrials(case.wide), replace(RULES, seed=seed))
        explore(race, list(runs), starts, trials)
        return [trial.config for trial in race.tried()]

    def by_chance(seed: int) -> list:
        return starts + random.Random(seed).sample(rest, trials - len(starts))

    searched = (geometric_mean(regret(how(s)) for s in SEEDS) for how in (by_optuna, by_chance))
    return regret(starts), *searched


def main() -> None:
    recorded = corpus.read(corpus.shipped_paths("cuda")[0])
    rows = {case.key: regrets(recorded, case) for case in recorded.cases.values() if case.wide}
    rows["all", ""] = tuple(map(geometric_mean, zip(*rows.values(), strict=True)))
    print(f"{'':30}{'favourites':>12}{'Optuna':>12}{'random':>12}")
    for key, figures in rows.items():
        print(f"{' '.join(key[:2]):30}" + "".join(f"{figure:12.3f}" for figure in figures))


if __name__ == "__main__":
    main()
