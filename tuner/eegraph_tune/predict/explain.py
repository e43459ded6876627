"""Why a predicted winner won, and what it would cost to make sure."""

from collections.abc import Sequence

from eegraph_tune.algorithms import ALGORITHMS
from eegraph_tune.measure.live import LONG_WINDOW_SECONDS, SHORT_WINDOW_SECONDS
from eegraph_tune.measure.records import Trial
from eegraph_tune.measure.timing import FINAL, QUICK
from eegraph_tune.predict.features import by_kind
from eegraph_tune.predict.forecast import Forecast
from eegraph_tune.predict.work import KINDS, Search, iterates
from eegraph_tune.search.contest import METERED, Rules
from eegraph_tune.search.cutoff import MARGIN
from eegraph_tune.search.race import shortlist

_PASSES = 4
"""Of a setup or a query in a race: a warm-up, a verified run, and repeats."""
_VERIFYING_SECONDS_PER_ARC = 4e-9
_WINDOW_LEAD_SECONDS = 0.2


def reason(made: Forecast) -> str:
    """The kind of work on which the winner saves most, against the median candidate."""
    ranking, evidence, model = made.outcome.ranking, made.evidence, made.model
    goal, winner, usual = ranking.goal, ranking.winner, ranking.order[len(ranking.order) // 2]
    if winner is usual:
        return "it is the only candidate"
    if not model.knows(evidence.algorithm, winner.config):
        return "it beat its nearest known relative on the sample"
    quickest = min(ranking.order, key=goal.seconds)
    if goal.objective != "time" and goal.seconds(winner) > 1.03 * goal.seconds(quickest):
        return f"it is slower than {quickest.config.name}, but draws less power"
    nimblest = made.outcome.resident.winner
    if goal.seconds(winner, ["setup"]) < 0.9 * goal.seconds(nimblest, ["setup"]):
        share = goal.seconds(winner, ["setup"]) / goal.seconds(winner)
        return (
            f"its setup is cheaper than the quickest query's, and setup is {share:.0%} of the time"
        )
    if not model.knows(evidence.algorithm, usual.config):
        return "its query is quicker than the others'"
    parts = model.parts(evidence.algorithm, evidence.traits, [winner.config, usual.config])
    own, other = by_kind(parts)
    traits, search = evidence.traits, Search.of(evidence.traits)
    stepped = iterates(ALGORITHMS[evidence.algorithm])
    depth = "there are many steps" if stepped else f"a search is {search.levels:,.0f} levels deep"
    hub = max(traits.max_degree, traits.max_in_degree)
    savings = {
        "launch": "the graph is small, and it starts up quickly",
        "rounds": f"{depth}, and it spends less than most on starting rounds",
        "scans": f"{depth}, and it spends less than most on scanning vertices",
        "arcs": f"it spends less than most on reading the {traits.edges:,} arcs",
        "hubs": f"degrees reach {hub:,.0f}, and it waits less than most for long rows",
    }
    return savings[KINDS[(other - own).argmax()]]


def validation_seconds(made: Forecast, rules: Rules) -> float:
    """A rough estimate of how long the race of `--validate` would take."""
    evidence, outcome = made.evidence, made.outcome
    working = {trial.config: trial for trial in outcome.trials if trial.status == "ok"}
    allowed = [config for config in working if config not in rules.outsiders]
    field = [working[config] for config in shortlist(allowed, outcome, rules)]
    algorithm = ALGORITHMS[evidence.algorithm]
    sources = len(evidence.traits.walks) if algorithm.takes_source else 1
    passes = made.model.steps(evidence.traits) if iterates(algorithm) else sources
    seconds = passes * evidence.traits.edges * _VERIFYING_SECONDS_PER_ARC
    seconds += _timing_seconds(field, sources) + 6 * FINAL.least_seconds
    if outcome.ranking.goal.objective != "time":
        seconds += (METERED + 3) * (SHORT_WINDOW_SECONDS + _WINDOW_LEAD_SECONDS)
        seconds += 4 * (LONG_WINDOW_SECONDS + _WINDOW_LEAD_SECONDS)
    return seconds


def _timing_seconds(field: Sequence[Trial], sources: int) -> float:
    setups = {trial.placement: trial.setup.seconds for trial in field if trial.setup}
    queries = [trial.query.seconds for trial in field if trial.query]
    downloads = sum(trial.download.seconds for trial in field if trial.download)
    deadline = MARGIN * (min(queries) + min(setups.values()))
    runs = sum(min(seconds, deadline) for seconds in queries) + downloads
    return _PASSES * (2 * sum(setups.values()) + sources * runs) + len(field) * QUICK.most_seconds
