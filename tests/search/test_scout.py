"""The scout learns from the errors of a prediction."""

from eegraph_tune.search.scout import Scout
from eegraph_tune.space.config import Config

PUSHING = [Config(local=size) for size in range(1, 21)]
PULLING = [Config(direction="pull", balance="edge", local=size) for size in range(1, 21)]
PREDICTED = dict.fromkeys(PUSHING, 1.0) | dict.fromkeys(PULLING, 1.3)


def tried(seconds, count=8):
    scout, found = Scout(PUSHING[0], PREDICTED), []
    for _ in range(count):
        found.append(scout.best(lambda _: True))
        scout.strike(found[-1])
        scout.tell(found[-1], seconds(found[-1]))
    return found


def test_the_turns_go_to_the_kin_of_what_did_well():
    for pulling_takes, wanted in ((0.4, PULLING), (2.0, PUSHING)):
        found = tried(lambda config, slow=pulling_takes: slow if config in PULLING else 1.0)
        assert sum(config in wanted for config in found) >= 6


def test_each_is_given_out_once():
    assert sorted(tried(lambda _: 1.0, 39), key=[*PREDICTED].index) == [*PREDICTED][1:]


def test_of_two_equals_it_takes_the_one_that_is_placed():
    pair = Config(order="by-degree"), Config(order="by-level")
    for placed in pair:
        assert Scout(Config(), dict.fromkeys(pair, 1.0)).best(placed.__eq__) == placed


def test_one_that_promises_much_more_is_worth_a_setup():
    placed, other = Config(order="by-degree"), Config(order="by-level")
    assert Scout(Config(), {placed: 3.0, other: 1.0}).best(placed.__eq__) == other
