"""The options that say how to read a graph. Like all declarations, they import nothing heavy."""

from eegraph_tune.support.options import Option

DUPLICATES = ("merge", "keep", "sum", "min", "max", "count")
"""graph.bin holds a rule as its place here, so add only at the end."""

READING = (
    Option("format", str,
        "The file's format, such as edges or metis. Told from the content by default.", "NAME"),
    Option("columns", str,
        "Source, target and optional weight column, by name or from 1: from,to,km or 2,3.", "LIST",
        takes_objects=True),
    Option("directed", bool,
        "Read edges as arcs, or add the reverse of each. By default, as the file says.",
        spelling="--directed/--undirected"),
    Option("drop_loops", bool, "Drop self-loops.", default=False),
    Option("random_weights", int, "Draw integer weights from 1 to 255, equal in both directions.",
        "SEED"),
    Option("duplicates", str,
        "For edges with the same ends: merge those of equal weight, keep all, or make one with "
        "their sum, min, max or count. By default only unweighted ones merge.", "RULE"),
    Option("bipartite", bool,
        "Whether a table's sources and targets are different things, though their ids be equal.",
        spelling="--bipartite/--no-bipartite"),
    Option("skip_missing", bool, "Make no edge of a row that lacks an end.", default=False),
    Option("skip_lines", int, "Pass over the first N lines of an edge list.", "N", 0),
    Option("encoding", str, "The text's encoding, such as cp1252. Told from the bytes by default.",
        "NAME"),
)  # fmt: skip
