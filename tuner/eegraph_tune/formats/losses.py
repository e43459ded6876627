"""Tells the user what a format cannot hold. Nothing is lost in silence."""

import numpy as np

from eegraph_tune.errors import InputError
from eegraph_tune.formats.base import Destination
from eegraph_tune.graph.csr import Graph


def ids(graph: Graph, destination: Destination, first: int) -> None:
    """For a format that numbers its vertices from `first`."""
    if not graph.ids.counts_from(first):
        destination.notes.append(
            f"this format cannot hold the graph's ids: its vertices are numbered from {first} in "
            f"the order of those ids, so {graph.ids.label(0)!r} became {first}"
        )


def direction(graph: Graph, destination: Destination) -> None:
    """For a format that has only arcs."""
    if not graph.directed:
        destination.notes.append("this format has only arcs, so each edge is written as two")


def refusal(destination: Destination, cause: str) -> InputError:
    return InputError(f"cannot write {destination.path}: {cause}")


def require_weights(graph: Graph, destination: Destination, low: int, high: int) -> None:
    """For a format whose weights are integers in a range."""
    if graph.weights is None:
        return
    found = graph.weight_range
    if graph.weights.dtype.kind == "f" or not low <= found.low <= found.high <= high:
        raise refusal(
            destination,
            f"this format holds integer weights from {low} to {high:,}, and the graph's are "
            f"{'reals' if graph.weights.dtype.kind == 'f' else 'integers'} from {found.low} to "
            f"{found.high}; choose another format, or replace them with --random-weights",
        )


def weight_type(weights: np.ndarray, stored: np.dtype, destination: Destination, name: str) -> None:
    """For a format that does not record the type of its weights."""
    real = stored.kind == "f"
    if real or stored.itemsize > 4 or weights.max(initial=0) >= 2**28:
        kind = "real" if real else "integer"
        destination.notes.append(
            f"the weights are {8 * stored.itemsize}-bit {kind}s, which the file does not record; "
            f"--format {name}:{kind} reads them back"
        )
