"""PageRank personalised to each source in turn: every jump, and every sink, leads back to it.

Each source's ranks sum to 1, and lie within the tolerance of the true ones in L1.

With `epsilon` the ranks come from local pushing (Andersen, Chung and Lang, 2006), which leaves at
most epsilon times its number of arcs unspread at each vertex. No rank then exceeds the true one.
"""

from dataclasses import replace

import numpy as np

from eegraph_tune.algorithms.base import Problem
from eegraph_tune.algorithms.parameters import merged
from eegraph_tune.algorithms.pr import PageRank


class PersonalisedPageRank(PageRank):
    name = "ppr"
    title = "Personalised PageRank"
    takes_source = True
    unreached = 0.0


def as_pagerank(problem: Problem, jumps: np.ndarray) -> Problem:
    """The plain PageRank whose jumps land by these shares of 1."""
    parameters = merged(problem.parameters, (("personalize", 1),))
    return replace(problem, algorithm=PageRank(), parameters=parameters, vector=jumps, ends=None)
