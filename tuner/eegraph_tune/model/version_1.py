"""Version 1 of the model file knew its columns and amounts by their places. Here they get names."""

from typing import Any


def _names(text: str) -> list[str]:
    return text.split(", ")


_TERMS = _names(
    "launch, vertices, rounds, rounds by weight, buckets, rounds x vertices, rounds x arcs, "
    "reached, arcs, scattered arcs, uncached arcs, padded arcs, reworked arcs, longest rows, "
    "rounds x longest row, rounds x longest column, rounds x mean row, rounds x long rows"
) + [f"{what} at alpha {alpha}" for alpha in (2, 4, 16) for what in ("missed", "hubs")]
_CODES = {
    "memory": _names("device, zero-copy, staged, unified, hybrid"),
    "method": _names("relax, near-far, union-find, power, residual"),
    "update": _names("sync, async"),
    "activation": _names("topology, flags, queue"),
    "balance": _names("thread, lanes, warp, block, degree, split, edge"),
    "driver": _names("host, persistent"),
    "direction": _names("push, pull, switch"),
    "layout": _names("csr, coo, ell, hyb"),
}
_COLUMNS = _names(
    "is bfs, is cc, is pr, is sssp, is sswp, vertices, arcs, mean degree, largest degree, "
    "largest in-degree, directed, degree skew, in-degree skew, empty share, heavy share, "
    "heavier share, warp padding, locality, gaps, weight skew, levels, arcs a level, peak share, "
    "memory, method, update, activation, balance, driver, direction, layout, "
    "split, width, local, sample, alpha, momentum, warm, threads, "
    "seconds, share of launch, share of rounds, share of scans, share of arcs, share of hubs"
)
_SAMPLE_COLUMNS = _names(
    "behind on the sample, surprise on the sample, extra rounds, usual rounds, rounds a level"
)
_STEPS = _names("constant, mean degree, depth, gaps, directed, skew")
_SETUP = _names(
    "call, vertices, bytes, bytes under 2097152, bytes under 16777216, device bytes, "
    "small device bytes, ranks, reversed arcs, longest column, most parts"
) + [
    f"{what} {by}"
    for what in _names("transpose, parts, tiles, coo, ell, hyb")
    for by in _names("call, vertices, arcs, longest row")
]
_DOWNLOAD = _names("call, threads, bytes, bytes under 2097152, bytes under 16777216")


def with_names(header: dict[str, Any]) -> dict[str, Any]:
    """A header of version 1 as one of version 2."""
    return header | {
        "terms": _TERMS,
        "codes": _CODES,
        "step_weights": dict(zip(_STEPS, header["step_weights"], strict=True)),
        "setup_rates": {
            mode: dict(zip(_SETUP, rates, strict=True))
            for mode, rates in header["setup_rates"].items()
        },
        "download_rates": dict(zip(_DOWNLOAD, header["download_rates"], strict=True)),
        "forests": {
            name: _COLUMNS + _SAMPLE_COLUMNS * (name not in ("none", "power"))
            for name in header["forests"]
        },
    }
