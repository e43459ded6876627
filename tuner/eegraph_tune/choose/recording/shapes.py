"""Families of graphs that only the corpus uses, and variations on any graph."""

import gzip
import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from scipy import sparse

from eegraph_tune.graph.arcs import arcs_in
from eegraph_tune.graph.build import from_edges
from eegraph_tune.graph.csr import Graph
from eegraph_tune.graph.ids import VertexIds
from eegraph_tune.graph.sampling import sample
from eegraph_tune.graph.transform import with_random_weights

Ends = tuple[np.ndarray, np.ndarray]
Draw = Callable[[int, int, np.random.Generator], Ends]
"""Given the number of vertices and the edges a vertex, draws the ends of the edges."""


def _skewed(count: int, power: float, rng: np.random.Generator) -> np.ndarray:
    """Numbers in [0, 1), crowded towards 0."""
    return rng.random(count) ** power


def _powerlaw(vertices: int, degree: int, rng: np.random.Generator) -> Ends:
    """Chung and Lu's model, hubs first."""
    first, second = (_skewed(vertices * degree, power, rng) * vertices for power in (2.2, 2.8))
    return first, second


def _web(vertices: int, degree: int, rng: np.random.Generator) -> Ends:
    """Sites of consecutive pages, which link to their site's first pages and seldom elsewhere."""
    sites = np.unique(np.append(rng.integers(vertices, size=vertices // 300), [0, vertices]))
    links = np.minimum(rng.lognormal(np.log(degree) - 0.7, 1.2, vertices), vertices).astype(int)
    pages = np.repeat(np.arange(vertices), links)
    site = np.searchsorted(sites, pages, side="right") - 1
    away = np.flatnonzero(rng.random(len(pages)) < 0.02)
    site[away] = _skewed(len(away), 3, rng) * (len(sites) - 1)
    return pages, sites[site] + _skewed(len(pages), 3, rng) * np.diff(sites)[site]


def _citation(vertices: int, degree: int, rng: np.random.Generator) -> Ends:
    """Each vertex points to earlier ones, mostly recent."""
    citing = np.repeat(np.arange(vertices), rng.geometric(1 / degree, vertices))
    return citing, citing * (1 - _skewed(len(citing), 4, rng))


def _geometric(vertices: int, degree: int, rng: np.random.Generator) -> Ends:
    """Points of a square, row by row, joined to random points a few steps away."""
    side, reach = int(vertices**0.5), int(degree**0.5) + 1
    points = np.repeat(np.arange(vertices), degree)
    across, down = rng.integers(-reach, reach + 1, (2, len(points)))
    column = np.clip(points % side + across, 0, side - 1)
    row = np.clip(points // side + down, 0, vertices // side - 1)
    return points, row * side + column


def _cliques(vertices: int, degree: int, rng: np.random.Generator) -> Ends:
    """Overlapping teams of all sizes, as among co-authors."""
    sizes = np.minimum(2 + rng.pareto(2.0, vertices // 2) * degree**0.5, 100).astype(int)
    members = _skewed(int(sizes.sum()), 1.7, rng) * vertices
    later = np.repeat(np.cumsum(sizes), sizes) - np.arange(len(members)) - 1
    first = np.repeat(np.arange(len(members)), later)
    step = np.arange(len(first)) - np.repeat(np.cumsum(later) - later, later) + 1
    return members[first], members[first + step]


def _communities(vertices: int, degree: int, rng: np.random.Generator) -> Ends:
    """Groups of all sizes under shuffled ids, with a fifth of the edges between them."""
    cuts = _skewed(vertices // 500, 2, rng) * vertices
    groups = np.unique(np.append(cuts.astype(int), [0, vertices]))
    members = rng.integers(vertices, size=vertices * degree, dtype=np.uint32)
    group = (np.searchsorted(groups, np.arange(vertices), side="right") - 1).astype(np.uint32)
    group = group[members]
    group[::5] = rng.permutation(group[::5])
    others = groups[group] + _skewed(len(group), 1.5, rng) * np.diff(groups)[group]
    ids = rng.permutation(vertices).astype(np.uint32)
    return ids[members], ids[others.astype(np.uint32)]


def _ratings(vertices: int, degree: int, rng: np.random.Generator) -> Ends:
    """Many users, each joined to some of a few items, which differ widely in popularity."""
    items = vertices // 16
    users = items + _skewed(vertices * degree, 1.5, rng) * (vertices - items)
    return users, _skewed(len(users), 2.5, rng) * items


FAMILIES: dict[str, tuple[Draw, bool]] = {
    "powerlaw": (_powerlaw, False),
    "web": (_web, True),
    "citation": (_citation, True),
    "geometric": (_geometric, False),
    "cliques": (_cliques, False),
    "communities": (_communities, False),
    "ratings": (_ratings, False),
}
"""Each with whether it is directed."""


def draw(family: str, scale: int, degree: int) -> Graph:
    ends, directed = FAMILIES[family]
    vertices = 1 << scale
    drawn = ends(vertices, degree, np.random.default_rng(scale))
    tails, heads = (end.astype(np.uint32) for end in drawn)
    proper = tails != heads
    return from_edges(tails[proper], heads[proper], None, VertexIds(vertices), directed).graph


def words_sharing_entries(dictionary: Path) -> Graph:
    """Joins the words that share an entry of a dictionary in dictd's format."""
    numbers: dict[bytes, int] = {}
    entries = [
        {numbers.setdefault(word, len(numbers)) for word in re.findall(rb"[a-z]{3,}", entry)}
        for entry in re.split(rb"\n\n(?=\S)", gzip.decompress(dictionary.read_bytes()).lower())
    ]
    words = np.fromiter((word for entry in entries for word in entry), np.int32)
    return _sharing(np.cumsum([0, *map(len, entries)]), words, len(numbers))


def _sharing(offsets: np.ndarray, members: np.ndarray, vertices: int) -> Graph:
    """Joins the vertices that are members of one row."""
    rows = sparse.csr_array(
        (np.ones(len(members), bool), members, offsets), (len(offsets) - 1, vertices)
    )
    pairs = sparse.triu(rows.T @ rows, 1, "coo")
    tails, heads = (end.astype(np.uint32) for end in pairs.coords)
    return from_edges(tails, heads, None, VertexIds(vertices), False).graph


def _renumbered(graph: Graph, order: np.ndarray) -> Graph:
    numbers = np.empty(graph.vertices, np.uint32)
    numbers[order] = np.arange(graph.vertices)
    tails = arcs_in(graph, slice(0, graph.edges)).sources
    once = slice(None) if graph.directed else tails <= graph.targets
    ends = numbers[tails[once]], numbers[graph.targets[once]]
    return from_edges(*ends, None, VertexIds(graph.vertices), graph.directed).graph


def _one_way(graph: Graph) -> Graph:
    kept = np.random.default_rng(0).random(graph.edges) < 0.65
    arcs = arcs_in(graph, slice(0, graph.edges)).pick(kept)
    return from_edges(arcs.sources, arcs.targets, None, VertexIds(graph.vertices), True).graph


def _weighted_by(table: np.ndarray, graph: Graph) -> Graph:
    graph = with_random_weights(graph, 1)
    return replace(graph, weights=table[graph.weights])


def _part(vertices: int, graph: Graph) -> Graph:
    """Few enough vertices for APSP, around the largest hub."""
    fraction = min(1, vertices / graph.vertices)
    return sample(graph, fraction, 0, "fire", [graph.max_degree_vertex]).graph


VARIATIONS: dict[str, Callable[[Graph], Graph]] = {
    "shuffled": lambda g: _renumbered(g, np.random.default_rng(0).permutation(g.vertices)),
    "sorted": lambda g: _renumbered(g, np.argsort(g.degrees(), kind="stable")[::-1]),
    "directed": _one_way,
    "squared": lambda g: _sharing(g.offsets.astype(int), g.targets.astype(int), g.vertices),
    "spread": partial(_weighted_by, np.exp2(np.arange(256) / 18).astype(np.uint32)),  # 1 to 18,000
    "real": partial(_weighted_by, np.exp(np.linspace(-2, 2, 256))),
    **{f"first{1 << scale}": partial(_part, 1 << scale) for scale in range(9, 14)},
}
