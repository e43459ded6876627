"""The options that several commands share."""

from typing import Annotated

import typer

_NAMES = "bfs, cc, pr, sssp, sswp, bc, coloring, mis, msf, spmv, apsp or friends"
"""Spelt out, since importing the algorithms would slow `--help`."""

Algorithm = Annotated[str, typer.Option(metavar="NAME", help=f"{_NAMES}.")]
Algorithms = Annotated[
    list[str] | None,
    typer.Option(metavar="NAME", help=f"{_NAMES}. Repeatable; the first five by default."),
]
ListedAlgorithms = Annotated[
    list[str] | None, typer.Option(metavar="NAME", help=f"{_NAMES}. Repeatable; all by default.")
]
Backend = Annotated[
    str, typer.Option(metavar="auto|cuda|cpu", help="The engine; auto takes a GPU if there is one.")
]
Device = Annotated[int, typer.Option(metavar="N", help="The GPU, as CUDA numbers them.")]
DeviceMemory = Annotated[
    str | None, typer.Option(metavar="SIZE", help="Use at most this much GPU memory, such as 8GB.")
]
Memory = Annotated[
    list[str] | None,
    typer.Option(
        metavar="MODE",
        help="Consider only device, zero-copy, staged, unified or hybrid. Repeatable.",
    ),
]
Managed = Annotated[
    bool, typer.Option("--managed", help="Allow managed memory, and so the unified mode.")
]
Oversubscribe = Annotated[
    bool,
    typer.Option(
        "--oversubscribe", help="Allow more managed memory than is free. This can hang a GPU."
    ),
]
Tolerance = Annotated[
    float | None,
    typer.Option(metavar="X", help="PageRank's L1 distance from the true ranks; 1e-4 by default."),
]
Iterations = Annotated[
    int | None, typer.Option(metavar="N", help="Run exactly N steps of PageRank instead.")
]
Pivots = Annotated[
    int | None, typer.Option(metavar="K", help="Estimate BC from K sources; exact by default.")
]
Top = Annotated[
    int | None, typer.Option(metavar="K", help="Friends to suggest for each vertex; 10 by default.")
]
Json = Annotated[bool, typer.Option("--json", help="Print JSON instead of text.")]
Objective = Annotated[
    str, typer.Option(metavar="time|energy|edp", help="What to minimise; edp is their product.")
]
MaxSlowdown = Annotated[
    float | None,
    typer.Option(metavar="X", help="Choose among those at most X times as slow as the fastest."),
]
Queries = Annotated[int, typer.Option(metavar="N", help="Queries that share one setup.")]
Sources = Annotated[
    list[str] | None,
    typer.Option(metavar="ID", help="A vertex to start from. Repeatable; seeded by default."),
]
Sampler = Annotated[
    str | None,
    typer.Option(metavar="fire|degree|thesis", help="How to draw a sample; fire by default."),
]
SampleFraction = Annotated[
    float | None,
    typer.Option(metavar="F", help="The share of vertices: 0.05, or 0.01 if too large to fit."),
]
Samples = Annotated[int, typer.Option(metavar="N", help="Average over N samples.")]
Search = Annotated[
    str,
    typer.Option(
        metavar="auto|exhaustive|optuna",
        help="exhaustive cuts none off and meters all; optuna explores the wide space.",
    ),
]
Validate = Annotated[bool, typer.Option("--validate", help="Race the likeliest on the full graph.")]
ValidateAll = Annotated[
    bool, typer.Option("--validate-all", help="Race every candidate on the full graph.")
]
Seed = Annotated[int, typer.Option(metavar="N", help="Seeds the sources and samples.")]
