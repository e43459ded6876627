from collections import defaultdict
from dataclasses import replace
from itertools import permutations
from statistics import geometric_mean

from eegraph_tune.choose import corpus as records
from eegraph_tune.choose.recording.shapes import VARIATIONS
from eegraph_tune.graph.generators import generate
from eegraph_tune.graph.traits import examine
from eegraph_tune.profiles.drift import Outline, drifts


def too_far(*arguments):
    return [drift.trait for drift in drifts(*arguments) if drift.too_far]


def test_what_is_unknown_or_small_is_no_drift():
    before = Outline(1000, 8000, False, True, 3, 0.1, 1)
    assert too_far(before, replace(before, max_degree=13, degree_skew=0.4, depth=3)) == []
    assert too_far(Outline(1000, 8000), replace(before, depth=500)) == []
    changed = replace(before, directed=True, weighted=False, depth=500)
    assert too_far(before, changed) == ["direction", "weights", "depth"]
    assert too_far(before, changed, False) == ["direction", "depth"]


def test_the_spread_of_weights_counts_where_they_are_read_and_up_to_a_point():
    even = Outline(1000, 8000, False, True, weight_skew=0.6)
    uneven, heavy_tailed = (replace(even, weight_skew=skew) for skew in (2.0, 9.0))
    assert too_far(even, uneven) == ["weight skew"]
    assert too_far(even, uneven, False) == too_far(uneven, heavy_tailed) == []


def test_renumbering_a_grid_is_drift():
    grid = generate("grid", 16)
    outlines = [Outline.examined(examine(one, [0])) for one in (grid, VARIATIONS["shuffled"](grid))]
    assert too_far(*outlines) == ["locality"]


def test_within_the_limits_a_winner_carries_over_in_the_recorded_corpus():
    cases = [
        c for c in records.read(records.shipped_paths("cuda")[0]).cases.values() if not c.key[2]
    ]
    outlines = {case.key: Outline.examined(case.full.traits) for case in cases}
    times = {c.key: {name: run.seconds for name, run in c.full.runs.items()} for c in cases}
    winners = {key: min(own, key=own.get) for key, own in times.items()}
    by_query, costs = defaultdict(list), {True: [], False: []}
    for case in cases:
        by_query[case.query].append(case.key)
    for query, keys in by_query.items():
        for one, other in permutations(keys, 2):
            if carried := times[other].get(winners[one]):
                suits = not too_far(outlines[one], outlines[other], query.definition.uses_weights)
                costs[suits].append(carried / times[other][winners[other]])
    assert geometric_mean(costs[True]) < 1.1 < 1.3 < geometric_mean(costs[False])
