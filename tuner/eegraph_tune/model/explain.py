"""Why a predicted winner won, and what it would cost to make sure."""

from collections.abc import Sequence

from eegraph_tune.graph.traits import Traits
from eegraph_tune.measure.records import Trial
from eegraph_tune.measure.timing import FINAL, QUICK
from eegraph_tune.model.forecast import Forecast
from eegraph_tune.model.searches import Search
from eegraph_tune.model.work import iterates
from eegraph_tune.search.budget import MARGIN
from eegraph_tune.search.contest import METERED, Rules
from eegraph_tune.search.race import shortlist
from eegraph_tune.space.config import Config
from eegraph_tune.space.proposals import GENERAL_METHODS

_PASSES = 4
"""Of a setup or a query in a race: a warm-up, a verified run, and repeats."""
_CLEARLY = 1.03
_VERIFYING_SECONDS_PER_ARC = 1.5e-8
_STEPS_A_VERIFICATION = 3
"""Steps of PageRank's reference that take as long as verifying any other answer."""
_WINDOW_LEAD_SECONDS = 0.2


def reason(made: Forecast) -> str:
    """What decides the predicted ranking: power, setup, or else how the query suits the graph."""
    ranking, inputs = made.outcome.ranking, made.inputs
    goal, winner = ranking.goal, ranking.winner
    if len(ranking.order) == 1:
        return "no other candidate is eligible"
    if not made.model.knows(inputs.query, winner.config):
        return "on the sample it did well against the most similar one that the model knows"
    quickest = min(ranking.order, key=goal.seconds)
    if goal.objective != "time" and goal.seconds(winner) > _CLEARLY * goal.seconds(quickest):
        return f"it is slower than {quickest.config.name}, but draws less power"
    nimblest = min(ranking.order, key=lambda trial: goal.seconds(trial, ["query"]))
    if goal.seconds(winner, ["query"]) > _CLEARLY * goal.seconds(nimblest, ["query"]):
        return f"{nimblest.config.name} has a quicker query, but loses more than that in setup"
    return _suitability(winner.config, inputs.traits)


def _suitability(config: Config, traits: Traits) -> str:
    search, pulls = Search.of(traits), config.direction == "pull"
    hub = traits.max_in_degree if pulls else traits.max_degree
    skewed = (traits.in_degree_skew if pulls else traits.degree_skew) > 1
    peak = search.peak_arcs / max(1, search.arcs)
    mean_degree = traits.edges / traits.vertices
    if config.order != "given":
        return f"renumbering {config.order.replace('-', ' ')} repays its setup over these queries"
    if config.cache:
        return "it keeps as many arcs on the device as fit, and reads only the rest over the link"
    if config.method not in GENERAL_METHODS:
        return "its rates, learnt on other graphs, give the least time for this graph's work"
    if config.method == "union-find":
        return "union-find joins the components in a pass or two, however deep they are"
    if config.direction == "switch" and peak > 1 / config.alpha:
        return f"one level holds {peak:.0%} of the arcs, and pulling skips most of them"
    if config.local:
        return f"a search is {search.levels:,.0f} levels deep, and it runs several between barriers"
    if config.method == "near-far":
        return f"taking near vertices first saves reading the {traits.edges:,} arcs many times"
    if config.momentum:
        return "momentum cuts the number of steps, and pulling needs no atomic additions"
    if skewed and config.balance not in ("thread", "lanes"):
        return f"degrees reach about {hub:,.0f}, and it shares long rows among many threads"
    if pulls:
        return "pulling needs no atomic operations"
    if config.activation == "topology":
        return "so many vertices are active that keeping track of them does not pay"
    return f"it reads only the rows of active vertices, which average {mean_degree:.0f} arcs"


def validation_seconds(made: Forecast, rules: Rules) -> float:
    """A rough estimate of how long the race of `--validate` would take."""
    from eegraph_tune.measure.live import LONG_WINDOW_SECONDS, SHORT_WINDOW_SECONDS

    inputs, outcome = made.inputs, made.outcome
    working = {trial.config: trial for trial in outcome.trials if trial.status == "ok"}
    allowed = [config for config in working if config not in rules.reference_only]
    raced = [*shortlist(allowed, outcome, rules), *(c for c in allowed if not c.predictable)]
    field = [working[config] for config in dict.fromkeys(raced)]
    algorithm = inputs.query.definition
    sources = len(inputs.traits.walks) if algorithm.takes_source else 1
    passes = made.model.steps(inputs.traits) / _STEPS_A_VERIFICATION if iterates(algorithm) else 1
    seconds = passes * inputs.traits.edges * _VERIFYING_SECONDS_PER_ARC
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
