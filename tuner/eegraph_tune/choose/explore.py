"""Searches the wide space with Optuna's TPE sampler, from some favourites outwards."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

import numpy as np

from eegraph_tune.choose.race import Race, Steps
from eegraph_tune.engines.candidate import Candidate
from eegraph_tune.engines.config import AXES, NUMBERS, Config

if TYPE_CHECKING:
    from optuna import Study

STARTS = 16
"""Favourites from which the search sets out."""
LEAST_TRIALS, MOST_TRIALS = 32, 200

_AXIS_DISTANCE, _MOST_NUMBER_DISTANCE = 4, 2
"""In steps along a number's grid."""


def explore(
    race: Race, wide: Sequence[Config], favourites: Sequence[Candidate], trials: int | None = None
) -> None:
    """Enter `favourites` into the race, and then the entries of `wide` that Optuna suggests.

    Without `trials` it uses up the race's budget or, if that has no end, a fifth of the space.
    """
    if trials is None:
        fifth = min(MOST_TRIALS, max(LEAST_TRIALS, len(wide) // 5))
        trials = len(wide) if math.isfinite(race.budget.left) else fifth
    trials = min(trials, len(wide))
    with silent_study(race.rules.seed) as study:
        race.follow(_search(race, study, wide, favourites[:trials], trials), trials)


@contextmanager
def silent_study(seed: int) -> Iterator["Study"]:
    """A silent study in memory. The store is what lets a search resume."""
    import optuna

    verbosity = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    try:
        sampler = optuna.samplers.TPESampler(seed=seed % 2**32, n_startup_trials=STARTS // 2)
        yield optuna.create_study(sampler=sampler)
    finally:
        optuna.logging.set_verbosity(verbosity)


def _search(
    race: Race, study: "Study", wide: Sequence[Config], favourites: Sequence[Candidate], trials: int
) -> Steps:
    """TPE repeats itself and suggests invalid combinations, so the nearest untried entry runs."""
    from optuna.distributions import BaseDistribution, CategoricalDistribution, IntDistribution
    from optuna.trial import TrialState, create_trial

    keys = (*AXES, *NUMBERS)
    columns = ([getattr(config, key) for config in wide] for key in keys)
    points = np.transpose([np.unique(column, return_inverse=True)[1] for column in columns])
    distributions: dict[str, BaseDistribution] = {
        key: CategoricalDistribution(range(top + 1)) if key in AXES else IntDistribution(0, top)
        for key, top in zip(keys, points.max(axis=0).tolist(), strict=True)
    }
    is_axis, untried = np.isin(keys, list(AXES)), np.ones(len(wide), bool)
    yield from race.first_look(favourites)
    entries = [entry for entry, config in enumerate(wide) if config in favourites]
    while True:
        for entry in entries:
            untried[entry], trial = False, race.trials.trial(wide[entry])
            cost = race.rules.goal.seconds(trial) if trial and trial.status == "ok" else math.inf
            place = dict(zip(keys, points[entry].tolist(), strict=True))
            study.add_trial(create_trial(params=place, distributions=distributions, value=cost))
        if len(wide) - untried.sum() >= trials or not race.budget.left:
            return
        asked = study.ask(distributions)
        study.tell(asked, state=TrialState.FAIL)  # the entry that runs is told in its place
        steps = np.abs(points - [asked.params[key] for key in keys])
        by_axis, by_number = _AXIS_DISTANCE * (steps > 0), steps.clip(0, _MOST_NUMBER_DISTANCE)
        apart = np.where(is_axis, by_axis, by_number)
        entries = [int(np.where(untried, apart.sum(axis=1), np.inf).argmin())]
        yield from race.first_look([wide[entries[0]]])
