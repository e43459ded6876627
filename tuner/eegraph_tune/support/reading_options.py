"""The options that say how to read a graph. Like all declarations, they import nothing heavy."""

from eegraph_tune.support.options import Option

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
)  # fmt: skip
