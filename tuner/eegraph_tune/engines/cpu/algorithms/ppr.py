"""Personalised PageRank, a source at a time: PageRank's schedules, with jumps to the source."""

from eegraph_tune.engines.cpu.algorithms.pr import schedule

__all__ = ["schedule"]
