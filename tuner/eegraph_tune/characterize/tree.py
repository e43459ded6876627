"""The dendrogram, cut down to as many leaves as can be read, and drawn in text."""

from collections.abc import Iterator
from dataclasses import dataclass

from eegraph_tune.characterize.comparison import Comparison

MOST_LEAVES = 24

_WIDTH = 36


@dataclass(frozen=True)
class Leaf:
    label: str
    own: bool


@dataclass(frozen=True)
class Fork:
    """Two branches, each as its place among the leaves and its distance, and where they meet."""

    upper: tuple[float, float]
    lower: tuple[float, float]
    distance: float


@dataclass(frozen=True)
class Tree:
    leaves: list[Leaf]
    forks: list[Fork]
    """Each after those that it joins."""


def tree(comparison: Comparison) -> Tree:
    """With too many workloads, the closest share a leaf."""
    members, merges = comparison.workloads, comparison.merges
    hidden = max(0, len(members) - MOST_LEAVES)
    clusters = {place: [member] for place, member in enumerate(members)}
    for node, merge in enumerate(merges[:hidden], len(members)):
        clusters[node] = clusters.pop(merge.left) + clusters.pop(merge.right)
    drawn = Tree([], [])

    def visit(node: int) -> tuple[float, float]:
        if cluster := clusters.get(node):
            named = max(cluster, key=lambda member: member.own)
            more = f" and {len(cluster) - 1:,} more" if len(cluster) > 1 else ""
            drawn.leaves.append(Leaf(named.label + more, named.own))
            return len(drawn.leaves) - 1, 0.0
        merge = merges[node - len(members)]
        upper, lower = visit(merge.left), visit(merge.right)
        drawn.forks.append(Fork(upper, lower, merge.distance))
        return (upper[0] + lower[0]) / 2, merge.distance

    visit(len(members) + len(merges) - 1)
    return drawn


def lines(drawn: Tree) -> Iterator[str]:
    """A branch runs along the line of its first leaf. The last line is the scale."""
    furthest = drawn.forks[-1].distance
    grid = [[" "] * (_WIDTH + 1) for _ in drawn.leaves]
    branches = {float(row): (row, -1) for row in range(len(grid))}
    for fork in drawn.forks:
        column = round(_WIDTH * fork.distance / furthest)
        ends = branches.pop(fork.upper[0]), branches.pop(fork.lower[0])
        for row in range(ends[0][0] + 1, ends[1][0]):
            grid[row][column] = "|" if grid[row][column] == " " else grid[row][column]
        for row, reached in ends:
            grid[row][reached + 1 : column] = "-" * (column - reached - 1)
            grid[row][column] = "+"
        branches[(fork.upper[0] + fork.lower[0]) / 2] = ends[0][0], column
    labels = [f"{'*' if leaf.own else ' '} {leaf.label}" for leaf in drawn.leaves]
    width = max(map(len, labels))
    for label, cells in zip(labels, grid, strict=True):
        yield f"{label:<{width}} {''.join(cells)}".rstrip()
    yield f"{'distance':>{width}} 0{furthest:>{_WIDTH}.2f}"
