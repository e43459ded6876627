"""The work of a switching BFS, on a search that is small enough to follow by hand."""

from dataclasses import replace

from eegraph_tune.graph.traits import Stretch, Walk
from eegraph_tune.model import switching
from eegraph_tune.space.config import Config
from model import invented

LEVELS = (1, 10, 10), (10, 100, 12), (89, 800, 15), (10, 90, 11)
TRAITS = replace(
    invented.traits(1000, 1),
    vertices=110,
    walks=(Walk(tuple(Stretch(1, *level) for level in LEVELS), True),),
)


def test_an_eager_rule_pushes_less_and_pulls_more_in_vain():
    rules = [Config(direction="switch", alpha=alpha, beta=32) for alpha in (2, 16)]
    found = switching.amounts(TRAITS, rules)
    assert [*found["pushed arcs"]] == [110, 10]
    assert [*found["pulls x vertices"]] == [220, 330]
    # Only the eager one pulls from the second level, while the last is still two hops away.
    assert [*found["arcs pulled in vain"]] == [0, 90]
    assert [*found["longest rows pulled in vain"]] == [0, 11]
