"""Fits a model to recorded cases."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import median

import numpy as np
from sklearn.ensemble import HistGradientBoostingRegressor
from threadpoolctl import threadpool_limits

from eegraph_tune.errors import TuneError
from eegraph_tune.model import features, work
from eegraph_tune.model.cases import ModelInput, input_of
from eegraph_tune.model.features import Forest
from eegraph_tune.model.model import BLIND, POWER, Model, extents, setup_name
from eegraph_tune.model.records import Case, Energy, GraphTimings, Origin
from eegraph_tune.space.config import AXES, Config
from eegraph_tune.training import rates
from eegraph_tune.training.terms import ruled_out

_SAMPLE_WEIGHT = 0.25
_USUAL_STEPS = 30
_LEAST_CLOSENESS = 0.25
"""A bound teaches the trees nothing if the rates too put it this far behind."""


@dataclass(frozen=True)
class TrainingCase:
    """A case, in the forms that every fit needs."""

    case: Case
    energy: Energy | None
    origin: Origin
    weight: float = 1.0

    @cached_property
    def inputs(self) -> dict[str, ModelInput]:
        """By sampler, and under `BLIND` with no trial."""
        sampled = {name: input_of(self.case, self.origin, name) for name in self.case.samples}
        return sampled | {BLIND: input_of(self.case, self.origin, None)}

    @cached_property
    def timed(self) -> list[Config]:
        """Those with a time or a bound on the full graph."""
        runs = self.case.full.by_config
        return [config for config, run in runs.items() if run.status in ("ok", "cut-off")]

    def uncached_seconds(self, config: Config) -> float:
        """Its query's time on the full graph, as if no arc were cached on the device."""
        factor = work.link_factor(config, self.inputs[BLIND].needs[config])
        return self.case.full.by_config[config].seconds / factor

    def telling(self, sampler: str) -> list[Config]:
        """Those of `timed` that the trees for this sampler learn from."""
        timed = self.timed if sampler in self.inputs else []
        return [config for config in timed if config.predictable or sampler == BLIND]


def fit(origin: Origin, examples: Sequence[TrainingCase], samplers: Sequence[str]) -> Model:
    """With trees for each of `samplers`. The spreads are left to `training`."""
    with threadpool_limits(1):  # on a busy machine, OpenMP's barriers make a fit many times slower
        return _fit(origin, examples, samplers)


def _fit(origin: Origin, examples: Sequence[TrainingCase], samplers: Sequence[str]) -> Model:
    cases = [example.case for example in examples]
    downloads = [case for case in cases if case.full.download]
    reach = [extents(case.full.traits) for case in cases]
    model = Model(
        origin,
        list(work.TERMS),
        features.codes_for({config for example in examples for config in example.timed}),
        {},
        _step_weights(cases),
        _setup_rates(examples),
        rates.fit_sum(
            [work.download_amounts(c.query, c.full.traits) for c in downloads],
            [case.full.download for case in downloads if case.full.download],
        ),
        {key: [pick(row[key] for row in reach) for pick in (min, max)] for key in reach[0]},
    )
    for subject in dict.fromkeys(case.query.subject for case in cases):
        own = [example for example in examples if example.case.query.subject == subject]
        model.rates[subject] = _query_rates(model, own)
    for sampler in (BLIND, *samplers):
        if shown := [example for example in examples if example.telling(sampler)]:
            model.forests[sampler] = _corrections(model, shown, sampler)
    metered = [example for example in examples if example.energy]
    if watts := _shared_watts([example.energy for example in metered if example.energy]):
        model.forests[POWER] = _power(model, metered)
    return replace(model, watts=watts)


def _steps(timings: GraphTimings) -> float | None:
    """Of plain power iteration."""
    plain = (
        run.rounds
        for c, run in timings.by_config.items()
        if (c.method, c.update, c.momentum, c.warm) == ("power", "sync", 0, 0)
    )
    counts = [rounds for rounds in plain if rounds]
    return median(counts) if counts else None


def _step_weights(cases: Sequence[Case]) -> work.Amounts:
    names = list(work.step_clues(cases[0].full.traits))
    size = len(names)
    known = [(case.full.traits, steps) for case in cases if (steps := _steps(case.full))]
    clues = np.array([work.selected(work.step_clues(traits)) for traits, _ in known]).reshape(
        -1, size
    )
    logs = np.log([steps / _USUAL_STEPS for _, steps in known])
    weights = np.linalg.solve(clues.T @ clues + 0.1 * np.eye(size), clues.T @ logs)
    weights[0] += math.log(_USUAL_STEPS)
    return dict(zip(names, weights.tolist(), strict=True))


def _setup_rates(examples: Sequence[TrainingCase]) -> dict[str, work.Amounts]:
    seen: dict[str, list[tuple[work.Amounts, float]]] = {}
    for example in (example for example in examples if example.case.has_warm_setups):
        case, needs = example.case, example.inputs[BLIND].needs
        firsts = {case.full.by_config[config].placement: config for config in example.timed[::-1]}
        for placement, config in firsts.items():
            amounts = work.setup_amounts(case.query, case.full.traits, config, needs[config])
            rows = seen.setdefault(setup_name(case.query, config), [])
            rows.append((amounts, case.full.setups[placement]))
    return {
        mode: rates.fit_sum([a for a, _ in rows], [s for _, s in rows])
        for mode, rows in seen.items()
    }


def _query_rates(model: Model, examples: Sequence[TrainingCase]) -> dict[Config, list[float]]:
    """Samples are small graphs too, and on them the losers have times and not bounds."""
    configs = list(dict.fromkeys(config for example in examples for config in example.timed))
    places, first = {config: place for place, config in enumerate(configs)}, examples[0].case
    terms = list(work.query_amounts(first.query, first.full.traits, _USUAL_STEPS, configs))
    batched = first.query.searches(first.full.traits.vertices) > 0
    absent = [ruled_out(first.query.definition, config, batched) for config in configs]
    terms = [term for term in terms if not all(term in one for one in absent)]
    present = np.array([[term not in one for term in terms] for one in absent])

    def timings(example: TrainingCase) -> Iterator[rates.Timings]:
        case = example.case
        largest = sorted(case.samples.values(), key=lambda timings: -timings.traits.edges)[:1]
        for timings, weight in [
            (case.full, example.weight),
            *((t, _SAMPLE_WEIGHT) for t in largest),
        ]:
            runs = {
                config: run
                for config, run in timings.by_config.items()
                if config in places and run.status in ("ok", "cut-off")
            }
            whole = timings is case.full
            seconds = [example.uncached_seconds(c) if whole else r.seconds for c, r in runs.items()]
            steps = _steps(timings) or model.steps(timings.traits)
            amounts = work.query_amounts(case.query, timings.traits, steps, configs)
            yield rates.Timings(
                present * features.table(amounts, terms, len(configs)),
                np.array([places[config] for config in runs], np.intp),
                np.array(seconds),
                np.array([run.status == "cut-off" for run in runs.values()], bool),
                weight,
            )

    fitted = rates.fit_queries(configs, [one for example in examples for one in timings(example)])
    of_every_term = np.zeros((len(configs), len(model.terms)))
    of_every_term[:, [model.terms.index(term) for term in terms]] = fitted
    return dict(zip(places, of_every_term.tolist(), strict=True))


def _corrections(model: Model, examples: Sequence[TrainingCase], sampler: str) -> Forest:
    """Trees on what the rates leave unexplained. Those near the winner count most.

    What a case's configurations have in common is learnt apart, since it is larger than the
    differences between them and would take up the trees that are needed for ranking.
    """
    rows, targets, weights, levels = [], [], [], []
    for example in examples:
        inputs, runs = example.inputs[sampler], example.case.full.by_config
        configs = example.telling(sampler)
        expected = np.log(model.parts(inputs.query, inputs.traits, configs).sum(axis=1))
        logs = np.log([example.uncached_seconds(config) for config in configs])
        bounds = np.array([runs[config].status == "cut-off" for config in configs])
        logs = np.where(bounds, rates.beyond(logs, expected), logs)
        closeness = np.exp(-np.minimum(logs - logs.min(), expected - expected.min()))
        telling = ~bounds | (closeness > _LEAST_CLOSENESS)
        misses = (logs - expected)[telling]
        levels.append(np.average(misses, weights=closeness[telling]))
        columns = model.columns(inputs, configs, sampler != BLIND)
        rows.append(features.table(columns, list(columns), len(configs))[telling])
        targets.append(misses - levels[-1])
        weights.append(example.weight * closeness[telling])
    table, column, weighting = map(np.concatenate, (rows, targets, weights))
    shared = np.all([(one == one[0]).all(axis=0) for one in rows], axis=0)
    by_case = np.array([one[0] * shared for one in rows])
    importance = np.array([example.weight for example in examples])
    level = _trees(list(columns), by_case, np.array(levels), importance, count=100, leaves=6)
    return level.plus(_trees(list(columns), table, column, weighting, count=200, leaves=24))


def _shared_watts(metered: Sequence[Energy]) -> dict[str, float]:
    setups = [(Config.parse(n).memory, w.watts) for one in metered for n, w in one.setups.items()]
    downloads = [one.download.watts for one in metered if one.download]
    if not (setups and downloads and any(one.queries for one in metered)):
        return {}
    watts = {
        mode: median([w for own, w in setups if own == mode] or [w for _, w in setups])
        for mode in AXES["memory"]
    }
    return watts | {"download": median(downloads)}


def _power(model: Model, examples: Sequence[TrainingCase]) -> Forest:
    rows, watts = [], []
    for example in examples:
        windows = example.energy.queries if example.energy else {}
        if configs := [config for config in example.timed if config.name in windows]:
            columns = model.columns(example.inputs[BLIND], configs, sampled=False)
            rows.append(features.table(columns, list(columns), len(configs)))
            watts += [windows[config.name].watts for config in configs]
    return _trees(
        list(columns), np.concatenate(rows), np.log(watts), np.ones(len(watts)), count=120, leaves=8
    )


def _trees(
    columns: list[str],
    rows: np.ndarray,
    targets: np.ndarray,
    weights: np.ndarray,
    count: int,
    leaves: int,
) -> Forest:
    rows = rows.round(9)  # so that no tree tells values apart by their rounding errors
    boosted = HistGradientBoostingRegressor(
        learning_rate=0.06,
        max_iter=count,
        max_leaf_nodes=leaves,
        min_samples_leaf=8,
        max_features=0.3,
        max_bins=32,
        l2_regularization=2.0,
        early_stopping=False,
        random_state=0,
    ).fit(rows, targets, weights)
    # scikit-learn has no public view of these trees, so the copy is checked against the original.
    trees = [predictor.nodes for (predictor,) in boosted._predictors]
    sizes = [len(tree) for tree in trees]
    nodes, roots = np.concatenate(trees), np.cumsum([0, *sizes[:-1]])
    children = np.column_stack([nodes["left"], nodes["right"]]) + np.repeat(roots, sizes)[:, None]
    children = np.where(nodes["is_leaf"][:, None], np.arange(len(nodes))[:, None], children)
    values = nodes["value"] + boosted._baseline_prediction.item() / len(trees)
    forest = Forest(
        columns,
        roots.astype(np.int32),
        nodes["feature_idx"].astype(np.int16),
        nodes["num_threshold"].astype(np.float64),
        children.astype(np.int32),
        values.astype(np.float32),
    )
    if not np.allclose(forest.predict(rows[:50]), boosted.predict(rows[:50]), atol=1e-4):
        raise TuneError("this version of scikit-learn lays its trees out in an unknown way")
    return forest
