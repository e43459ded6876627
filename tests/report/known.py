"""What the scripted profiles are known to hold."""

from eegraph_tune.algorithms.registry import ALGORITHMS
from eegraph_tune.engines.space import cuda

KINDS = ("validated", "predicted", "sampled", "unmetered", "program")
AWKWARD = ("=1+1", "<script>alert(1)</script>", "$(touch x); y", "a$b$", "it's `x` | *y*", "-é\n2")

_ALIASES = cuda.aliases(ALGORITHMS["bfs"])
BASELINE, QUICK, SLOW, WRONG = (
    _ALIASES[alias].name for alias in ("async-dd", "sync-dd", "sync-td", "async-td")
)
