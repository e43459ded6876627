"""Ligra's and PBBS's adjacency graph: a keyword, two counts, row starts, targets, weights."""

from eegraph_tune.formats import compressed_rows
from eegraph_tune.formats.base import Format, Read, ReadOptions
from eegraph_tune.formats.source import Source
from eegraph_tune.formats.text import fields, numbers

_KEYWORDS = ("AdjacencyGraph", "WeightedAdjacencyGraph")


def _first_words(source: Source) -> list[str]:
    return " ".join(source.lines[:20]).split(maxsplit=3)[:3]


def _read(source: Source, options: ReadOptions) -> Read:
    keyword, *sizes = _first_words(source) or [""]
    top = next((n for n, line in enumerate(source.lines[:20], 1) if line.strip() == keyword), 0)
    counts = fields.counts(" ".join(sizes)) or []
    if keyword not in _KEYWORDS or not top or len(counts) != 2:
        raise source.error("expected AdjacencyGraph on its own line, then two counts", top or 1)
    (vertices, arcs), weighted = counts, keyword == _KEYWORDS[1]
    lengths = (2, vertices, arcs, arcs * weighted)
    offsets, targets, weights = numbers.compressed_rows(source, top, lengths, vertices, first=0)
    read = compressed_rows.build(source, offsets, targets, weights if weighted else None)
    return compressed_rows.paired(read, options)


def _recognise(source: Source) -> bool:
    return any(word in _KEYWORDS for word in _first_words(source)[:1])


FORMAT = Format("ligra", _recognise, _read, aliases=("pbbs",))
