"""Every format, in the order in which they are tried on a file."""

from eegraph_tune.errors import InputError
from eegraph_tune.formats import dimacs, edge_list, matrix_market, native
from eegraph_tune.formats.base import Format
from eegraph_tune.formats.source import Source

FORMATS = (
    native.FORMAT,
    matrix_market.FORMAT,
    dimacs.FORMAT,
    dimacs.PACE,
    edge_list.FORMAT,
)


def detect(source: Source) -> Format:
    """The format of a file, by its content."""
    for candidate in FORMATS:
        if candidate.recognise and candidate.recognise(source):
            return candidate
    raise source.error("binary data in no known format")


def named(request: str, writing: bool = False) -> Format:
    """The format that `name` or `name:variant` stands for."""
    usable = [each for each in FORMATS if (each.write if writing else each.read)]
    name, _, variant = request.lower().partition(":")
    for each in usable:
        if name == each.name or name in each.aliases:
            if variant and (writing or variant not in each.variants):
                spelt = [each.name, *(f"{each.name}:{v}" for v in each.variants if not writing)]
                raise InputError(f"unknown format {request!r}; choose from {', '.join(spelt)}")
            return each
    raise InputError(
        f"{request!r} is not a format that can be {'written' if writing else 'read'}; "
        f"choose from {', '.join(each.name for each in usable)}"
    )
