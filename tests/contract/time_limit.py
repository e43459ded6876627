"""A pytest plugin that shares a time limit among the contract tests, for slow tools.

Each test takes its share of the time, beginning with the configurations that have run least. Tests
that left some out then take further turns. Every turn adds a line to a journal, from which a later
run goes on. A query that outlasts the tests' patience is no failure here, and is counted apart.
"""

import json
import re
import time
from collections import Counter, defaultdict
from contextlib import contextmanager, nullcontext

from eegraph_tune.errors import CutOff

LARGE = re.compile("medium|big-star|1025|exact_betweenness|threads_race_on|counts_past_float64")
"""One configuration can outlast these tests' share, so they go last."""
_SPENT_SHARE = 0.7
"""Of an even share of the time. The rest is for tests that overrun."""


class NoLimit:
    def groups(self, problem, groups):
        return groups

    def configs(self, group):
        return group

    def one_run(self):
        return nullcontext()


class TimeLimit:
    def __init__(self, journal, until):
        self._journal, self._until = journal, until
        self._turns = turns_in(journal)
        self._ran = ran_by_test(self._turns)
        self._runs = Counter((name, one) for ran in self._ran.values() for _, name, one in ran)

    def pytest_runtestloop(self, session):
        if session.testsfailed or session.config.option.collectonly:
            return None
        whole = {turn["test"] for turn in self._turns if turn["passed"] and not turn["left"]}
        waiting = [item for item in session.items if item.nodeid not in whole]
        waiting.sort(key=lambda item: (item.nodeid in self._ran, bool(LARGE.search(item.nodeid))))
        while waiting:
            waiting = self._round(session, waiting)
        return True

    def _round(self, session, waiting):
        """Give each test a turn, and return those that need another."""
        unfinished = []
        for done, item in enumerate(waiting):
            if (left := self._until - time.time()) <= 0:
                return []
            began = time.time()
            self._end = began + _SPENT_SHARE * left / (len(waiting) - done)
            self._test, self._sweeps, self._offered, self._new = item.nodeid, 0, 0, []
            self._cut_off, self._faults = [], []
            item.config.hook.pytest_runtest_protocol(item=item, nextitem=session)
            turn = {
                "test": item.nodeid,
                "passed": not self._faults,
                "faults": self._faults,
                "seconds": round(time.time() - began, 3),
                "ran": self._new,
                "cut off": self._cut_off,
                "left": self._offered - len(self._new),
            }
            with self._journal.open("a") as journal:
                print(json.dumps(turn), file=journal)
            self._ran[item.nodeid].update(self._new)
            if turn["passed"] and turn["left"]:
                unfinished.append(item)
        return unfinished

    def pytest_runtest_logreport(self, report):
        if not report.passed:
            self._faults.append(report.longreprtext)

    def groups(self, problem, groups):
        """One sweep's configurations that have yet to run, by placement."""
        self._sweeps += 1
        self._sweep, self._before = (self._sweeps, problem.algorithm.name), len(self._new)
        ran = self._ran[self._test]
        groups = [[one for one in group if (*self._sweep, one.name) not in ran] for group in groups]
        groups = [sorted(group, key=self._runs_of) for group in groups if group]
        self._offered += sum(map(len, groups))
        for group in sorted(groups, key=lambda group: self._runs_of(group[0])):
            if self._may_go_on():
                yield group

    def configs(self, group):
        for config in group:
            if config is group[0] or self._may_go_on():
                self._new.append((*self._sweep, config.name))
                self._runs[self._sweep[1], config.name] += 1
                yield config

    @contextmanager
    def one_run(self):
        try:
            yield
        except CutOff:
            self._cut_off.append(self._new[-1])

    def _runs_of(self, config):
        return self._runs[self._sweep[1], config.name]

    def _may_go_on(self):
        """Every sweep tries at least one."""
        return len(self._new) == self._before or time.time() < self._end


def turns_in(journal):
    return list(map(json.loads, journal.read_text().splitlines())) if journal.exists() else []


def ran_by_test(turns):
    """For each test, the sweep's number, algorithm and configuration of all that need no more."""
    ran = defaultdict(set)
    for turn in turns:
        if turn["passed"]:
            ran[turn["test"]].update(map(tuple, turn["ran"]))
    return ran
