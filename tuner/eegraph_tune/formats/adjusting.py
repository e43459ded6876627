"""Gives a graph that has been read the direction, loops, duplicates and weights asked for."""

from collections.abc import Sequence
from dataclasses import replace

from eegraph_tune.errors import InputError
from eegraph_tune.formats.base import History, Loaded, Read, ReadOptions
from eegraph_tune.graph.csr import Graph
from eegraph_tune.support.text import counted


def adjusted(read: Read, options: ReadOptions, format: str, notes: Sequence[str] = ()) -> Loaded:
    """An option that the graph already meets costs nothing, and leaves `graph.path` set."""
    from eegraph_tune.graph import duplicates, transform

    graph, history, notes = read.graph, read.history, list(dict.fromkeys(notes))
    repeats, seed, fault = history.repeats, history.weight_seed, graph.weight_fault
    rule = _rule(history, options)
    loops = transform.count_loops(graph) if history.loops is None else history.loops

    def merged_into(fewer: Graph) -> Graph:
        nonlocal repeats, loops
        merged = graph.edges - fewer.edges
        lost = loops - transform.count_loops(fewer) if merged and not options.drop_loops else 0
        repeats += merged if graph.directed else (merged + lost) // 2
        loops -= lost
        return fewer

    if options.drop_loops and loops:
        graph = transform.without_loops(graph)
    settled = rule == history.duplicates
    if options.directed is False and graph.directed:
        built = transform.symmetrised(graph, keep=rule not in (None, "merge"))
        graph, repeats = built.graph, repeats + built.repeats
        rule, settled = "sum" if settled and rule == "count" else rule, False
    if rule not in (None, "keep") and not settled:
        graph = merged_into(duplicates.combined(graph, rule or "merge"))
        seed = None if rule in ("sum", "count") else seed
    if options.directed and not graph.directed:
        graph = graph.described(directed=True)
        notes.append("the file is undirected, so each edge was read as two arcs")
    if graph.multigraph != (rule == "keep"):
        graph = graph.described(multigraph=rule == "keep")
    if options.weight_seed not in (None, seed):
        if graph.weighted:
            notes.append("--random-weights replaced the file's own weights")
        seed = options.weight_seed
        graph = merged_into(transform.with_random_weights(graph, options.weight_seed or 0))
    if seed is not None or rule == "count":
        fault = None
    if graph is not read.graph:
        graph = graph.described(path=None, weight_fault=fault)
    if fault:
        notes.append(f"the weights were left out, and whatever needs them is refused: {fault}")
    fresh = history.loops is None and not options.duplicates
    if fresh and history.repeats and read.graph.directed:  # others are edges given both ways
        notes.append(
            f"merged {counted(history.repeats, 'repeated edge')}; "
            "--duplicates keep, sum or count makes each of them count"
        )
    stored = options.duplicates or history.duplicates
    loaded = Loaded(graph, format, loops, repeats, tuple(notes), options.drop_loops, seed)
    return replace(loaded, duplicates=stored, columns=read.columns[: 3 if seed is None else 2])


def _rule(history: History, options: ReadOptions) -> str | None:
    """The rule to follow. A graph whose repeats are gone cannot follow another."""
    asked, earlier = options.duplicates, history.duplicates
    if asked in (None, earlier) or (asked == "merge" and earlier not in (None, "keep")):
        return earlier
    lost = options.counts_repeats or earlier not in (None, "merge")
    if lost and history.repeats:
        raise InputError(
            f"--duplicates {asked} comes too late: {counted(history.repeats, 'edge')} merged when "
            "this graph was first read; give it with the original edges"
        )
    return asked
