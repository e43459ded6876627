"""Tables of plain text."""

from collections.abc import Container, Iterator, Sequence

Table = Sequence[Sequence[str]]


def aligned(rows: Table, right: Container[int] = ()) -> Iterator[str]:
    """A line for each row. The columns in `right` are set to the right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    pads = [str.rjust if place in right else str.ljust for place in range(len(widths))]
    for row in rows:
        cells = (pad(cell, width) for pad, cell, width in zip(pads, row, widths, strict=True))
        yield "  ".join(cells).rstrip()


def shortened(name: str, most: int) -> str:
    """A name of at most so many letters, with its middle left out."""
    half = (most - 3) // 2
    return name if len(name) <= most else f"{name[:half]}...{name[-half:]}"
