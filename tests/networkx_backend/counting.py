"""A pytest plugin for NetworkX's own tests. It counts the calls that an engine answered."""

import json
import os
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from eegraph_tune.networkx.coverage import COVERED
from eegraph_tune.networkx.interface import interface
from eegraph_tune.networkx.resident import Resident

dispatched, declined, answered, running = Counter(), Counter(), Counter(), []


def counted(name, function):
    def within(step):
        running.append(name)
        try:
            return step()
        finally:
            running.pop()

    def run(*args, **kwargs):
        dispatched[name] += 1
        try:
            result = within(lambda: function(*args, **kwargs))
        except NotImplementedError as error:
            dispatched[name] -= 1
            declined[str(error)] += 1
            raise
        if isinstance(result, Iterator):
            return (item for item in iter(lambda: within(lambda: next(result, run)), run))
        return result

    return run


def pytest_configure(config):
    for name in COVERED:
        setattr(interface, name, counted(name, getattr(interface, name)))
    can_run, answer = interface.can_run, Resident._answer

    def asking(*call):
        if (verdict := can_run(*call)) is not True:
            declined[verdict] += 1
        return verdict

    def querying(*query):
        answered[running[-1]] += 1
        return answer(*query)

    interface.can_run, Resident._answer = asking, querying


def pytest_collection_modifyitems(items):
    """One test is repeated on 500 random graphs, at a second each. A few of those are kept."""
    repeats = [item for item in items if item.name.startswith("test_use_bounds_on_off_consistency")]
    dropped = set(repeats) - set(repeats[83::167])
    items[:] = [item for item in items if item not in dropped]


def pytest_sessionfinish():
    counts = {"dispatched": dispatched, "queries": answered, "declined": declined}
    Path(os.environ["COUNTS"]).write_text(json.dumps(counts))
