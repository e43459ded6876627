"""Why a predicted winner won, and what it would cost to make sure."""

from eegraph_tune.choose.forecast import Forecast
from eegraph_tune.choose.race import METERED
from eegraph_tune.choose.validation import shortlist
from eegraph_tune.engines.config import Config
from eegraph_tune.graph.traits import Traits
from eegraph_tune.measure.timing import FINAL, QUICK

_CLEARLY = 1.03
_PASSES = 4
"""The runs of a setup or a query in a race: a warm-up, a verified run, and repeats."""
_VERIFYING_SECONDS_AN_ARC, _METERING_SECONDS = 3e-9, 0.6


def reason(made: Forecast) -> str:
    """What decides the predicted ranking: power, setup, or else how the query suits the graph."""
    ranking = made.outcome.ranking
    goal, winner = ranking.goal, ranking.winner
    if len(ranking.order) == 1:
        return "no other candidate is eligible"
    quickest = min(ranking.order, key=goal.seconds)
    slower = goal.seconds(winner) > _CLEARLY * goal.seconds(quickest)
    if slower and goal.objective != "time" and goal.joules(winner) < goal.joules(quickest):
        return f"it is slower than {quickest.config.name}, but draws less power"
    nimblest = min(ranking.order, key=lambda trial: goal.seconds(trial, ["query"]))
    if goal.seconds(winner, ["query"]) > _CLEARLY * goal.seconds(nimblest, ["query"]):
        return f"{nimblest.config.name} has a quicker query, but loses more than that in setup"
    assert isinstance(winner.config, Config)
    evidence = "on the sample and on similar graphs" if made.sampled else "on similar graphs"
    return _suitability(winner.config, made.situation.traits) or f"it did best {evidence}"


def _suitability(config: Config, traits: Traits) -> str | None:
    search = traits.search
    peak = search.peak_arcs / max(1, search.arcs)
    if config.order != "given":
        return f"renumbering {config.order.replace('-', ' ')} repays its setup over these queries"
    if config.cache:
        return "it keeps as many arcs on the device as fit, and reads only the rest over the link"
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
    return None


def validation_seconds(made: Forecast) -> float:
    """A rough estimate of how long the race of `--validate` would take."""
    traits, raced = made.situation.traits, shortlist(made.outcome)
    field = [trial for trial in made.outcome.trials if trial.config in raced]
    sources = len(traits.walks) if made.situation.query.definition.takes_source else 1
    setups = {trial.placement: trial.setup.seconds for trial in field if trial.setup}
    queries = sum(trial.query.seconds for trial in field if trial.query)
    seconds = _PASSES * (sum(setups.values()) + sources * queries)
    seconds += len(field) * QUICK.most_seconds + 3 * FINAL.most_seconds
    seconds += METERED * _METERING_SECONDS * (made.outcome.ranking.goal.objective != "time")
    return seconds + traits.edges * _VERIFYING_SECONDS_AN_ARC
