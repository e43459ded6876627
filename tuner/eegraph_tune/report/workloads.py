"""The sections that compare workloads: components, the dendrogram, and the nearest."""

from collections.abc import Iterator

from eegraph_tune.characterize import phrases
from eegraph_tune.characterize.comparison import Comparison
from eegraph_tune.characterize.tree import MOST_LEAVES, tree
from eegraph_tune.report.canvas import BLUE, MUTED, ORANGE, Canvas, PageSection, Panel

_LABEL_BOX = 0.23, 0.06
"""About what a label covers, as shares of the axes."""
_INCHES_A_LETTER = 0.072


def sections(comparison: Comparison) -> Iterator[PageSection]:
    members, panels = comparison.workloads, []
    if not comparison.obstacle:
        caption = "Each feature's weight in the first components."
        table = phrases.loadings_table(comparison)
        loadings = Panel("Loadings", "computed", caption, table=table, style="dense")
        panels = [_components(comparison), loadings, _dendrogram(comparison)]
    lead = " ".join(phrases.on_features(comparison))
    yield PageSection("workloads", "Workloads compared", lead, panels, comparison.obstacle or "")
    if any(member.own for member in members):
        yield PageSection(
            "nearest",
            "Nearest past workloads",
            "The nearest of all, of those that were tuned, and of those with the same algorithm.",
            [
                _listing(members[place].label, phrases.nearest_table(comparison, place))
                for place in dict.fromkeys(neighbour.of for neighbour in comparison.nearest)
            ],
            "There is no other workload to name. --others shows those of this machine.",
        )
    elif members:
        rows = [[member.label, *phrases.winner_cells(member.winner)] for member in members]
        table = [["Workload", "Winner", "For"], *rows]
        listing = Panel("By workload", table=table, style="dense listed whole")
        yield PageSection("nearest", "Winners", "What each profile recommends.", [listing], "")


def _listing(title: str, table: phrases.Table) -> Panel:
    return Panel(title, "computed", table=table, style="dense worded whole")


def _components(comparison: Comparison) -> Panel:
    canvas, members = Canvas(8.1, height_inches=3.6), comparison.workloads
    axes, points = canvas.axes, [(*member.scores, 0.0)[:2] for member in members]
    for member, point in zip(members, points, strict=True):
        if member.own:
            marks = axes.plot(*point, "*", ms=15, color=ORANGE, mec="white", mew=0.6, zorder=5)
        else:
            marks = axes.plot(*point, "o", ms=5, color=BLUE, alpha=0.8)
        canvas.tip(marks, member.label)
    axes.margins(0.08, 0.12)
    (left, right), (bottom, top) = axes.get_xlim(), axes.get_ylim()
    taken: list[tuple[float, float]] = []
    for member, (x, y) in sorted(zip(members, points, strict=True), key=lambda one: not one[0].own):
        across, up = (x - left) / (right - left), (y - bottom) / (top - bottom)
        side = -1 if across > 0.5 else 1
        across += side * _LABEL_BOX[0] / 2
        if all(abs(across - a) > _LABEL_BOX[0] or abs(up - u) > _LABEL_BOX[1] for a, u in taken):
            taken.append((across, up))
            axes.annotate(
                member.label,
                (x, y),
                (5 * side, 5),
                textcoords="offset points",
                ha="left" if side > 0 else "right",
                size=8,
                weight="bold" if member.own else "normal",
            )
    names = [
        f"PC{number}, {phrases.percent(one.explained_variance)} of the variance"
        for number, one in enumerate(comparison.components, 1)
    ]
    axes.set(xlabel=names[0], ylabel=names[1] if names[1:] else "there is no second component")
    caption = "Rest the pointer on a point for its name."
    caption += " A star is a workload of this page." * any(member.own for member in members)
    svg = canvas.svg("Workloads on the first two principal components")
    return Panel("Principal components", "computed", caption, svg, style="double")


def _dendrogram(comparison: Comparison) -> Panel:
    drawn = tree(comparison)
    labels = [leaf.label for leaf in drawn.leaves]
    left = min(6.0, 0.3 + _INCHES_A_LETTER * max(map(len, labels)))
    canvas = Canvas(12.2, left, 0.7 + 0.2 * len(labels))
    axes = canvas.axes
    for fork in drawn.forks:
        (upper, above), (lower, below) = fork.upper, fork.lower
        corners = [above, fork.distance, fork.distance, below], [upper, upper, lower, lower]
        canvas.tip(axes.plot(*corners, color=MUTED, lw=1.2), f"{fork.distance:.2f} apart")
    furthest = drawn.forks[-1].distance
    axes.set_yticks(range(len(labels)), labels)
    for text, leaf in zip(axes.get_yticklabels(), drawn.leaves, strict=True):
        if leaf.own:
            text.set(color=ORANGE, weight="bold")
    axes.set(xlabel="distance", xlim=(-0.005 * furthest, 1.02 * furthest))
    axes.set_ylim(len(labels) - 0.5, -0.5)
    axes.grid(False, axis="y")
    axes.spines["left"].set_visible(False)
    caption = "By average linkage. Workloads that join further to the left are more alike."
    if len(comparison.workloads) > MOST_LEAVES:
        caption += " The closest share a line."
    return Panel("Dendrogram", "computed", caption, canvas.svg("Dendrogram"), style="whole")
