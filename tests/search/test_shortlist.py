from collections import Counter

from eegraph_tune.algorithms.registry import ALGORITHMS
from eegraph_tune.search.contest import Outcome, Rules
from eegraph_tune.search.goal import Goal, rank
from eegraph_tune.search.race import SHORTLIST, shortlist
from eegraph_tune.search.similarity import idea, varied
from eegraph_tune.space import cuda
from eegraph_tune.space.config import Config
from search.recorded import trial_of

GOAL = Goal("time", 1000)
STANDARD = [c for c in cuda.standard(ALGORITHMS["sssp"]) if c.memory not in ("unified", "hybrid")]


def chosen(query, allowed=STANDARD):
    trials = tuple(trial_of(c, query(c) * (1 + at / 1e3)) for at, c in enumerate(allowed))
    predicted = Outcome(trials, rank(trials, GOAL), rank(trials, GOAL.on_resident()), True)
    return shortlist(allowed, predicted, Rules(GOAL))


def test_near_copies_wait_until_other_ideas_have_had_their_turn():
    copies = [Config("async", "flags", "split", split=arcs) for arcs in (4, 8, 16, 32)]
    other = Config("async", "flags", "warp")
    assert varied((), [*copies, other], 3) == [*copies[:2], other]
    assert varied(copies[3:], [*copies, other], 4) == [copies[3], copies[0], other, copies[1]]


def test_one_favoured_idea_leaves_room_for_the_other_methods_directions_and_balances():
    field = chosen(lambda c: (1 if c.method == "near-far" else 2) * (1 + (c.memory != "device")))
    assert len(field) == SHORTLIST
    assert field[0].method == "near-far"
    assert {config.method for config in field} == {"relax", "near-far"}
    assert {config.direction for config in field} == {"push", "pull"}
    assert len({config.balance for config in field}) >= 4
    assert max(Counter(map(idea, field)).values()) <= 3


def test_another_memory_mode_races_only_if_it_stands_a_chance_or_the_graph_does_not_fit():
    def modes(cost, allowed=STANDARD):
        return {config.memory for config in chosen(lambda c: cost[c.memory], allowed)}

    assert modes({"device": 1, "zero-copy": 2, "staged": 9}) == {"device", "zero-copy"}
    outside = [config for config in STANDARD if config.memory != "device"]
    assert modes({"zero-copy": 1, "staged": 9}, outside) == {"zero-copy", "staged"}
