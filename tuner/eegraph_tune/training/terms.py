"""Which terms of work a configuration can have at all. Its rate for any other is 0.

Left to the fit, such a rate comes out small, and still decides the choice on an unusual graph.
"""

from eegraph_tune.algorithms.base import Algorithm
from eegraph_tune.model import switching, work
from eegraph_tune.space.config import Config

_OF_EVERY_ARC = "arcs", "scattered arcs", "uncached arcs", "padded arcs", "longest rows"
_OF_A_SWEEP = "rounds x arcs", "rounds x longest row", "rounds x longest column"
_OF_A_TEAM = "batches x arcs", "batches x reworked arcs"
_OF_SHARING = "batches x rounds x vertices", "batches x passes", "batches x passes x width"
_OF_A_BATCH = (
    *("batches x rounds", "batches x vertices", "batches x longest rows"),
    "batches x vertices x width",
)
_IN_TURN = "searches x rounds", "searches x longest rows"


def ruled_out(algorithm: Algorithm, config: Config, batched: bool) -> set[str]:
    """`batched` says that a query is made of several searches."""
    found = {*switching.VERSION_1_TERMS}
    queued = config.activation == "queue"
    if batched:
        teams = config.method in ("blockwise", "threadwise")
        shares = config.batch > 1 and not teams
        absent = [
            (not teams, _OF_A_TEAM),
            (not shares, _OF_SHARING),
            (True, _IN_TURN if teams or shares else _OF_A_BATCH),
            (queued, ["searches x rounds x vertices"]),
        ]
    else:
        whole = work.iterates(algorithm) or config.memory == "staged"
        sweeps = config.activation == "topology" or config.balance == "edge"
        switches = config.direction == "switch"
        absent = [
            (True, _OF_EVERY_ARC + _OF_A_SWEEP if switches else [*switching.TERMS]),
            (not (whole or sweeps or config.direction == "pull"), _OF_A_SWEEP),
            (queued and not whole, ["rounds x vertices"]),
            (config.direction == "push", ["rounds x longest column"]),
        ]
    return found.union(*(terms for holds, terms in absent if holds))
