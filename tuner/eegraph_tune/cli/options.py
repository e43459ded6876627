"""The options that several commands share."""

from typing import Annotated

import typer

Algorithms = Annotated[
    list[str] | None,
    typer.Option(metavar="NAME", help="bfs, cc, pr, sssp or sswp. Repeatable; all by default."),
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
        metavar="MODE", help="Consider only device, zero-copy, staged or unified. Repeatable."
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
Json = Annotated[bool, typer.Option("--json", help="Print JSON instead of text.")]
