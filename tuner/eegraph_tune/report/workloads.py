"""The sections that compare workloads: components, the dendrogram, and the nearest."""

from collections.abc import Iterator

from eegraph_tune.characterize.comparison import Comparison, Member
from eegraph_tune.report.charts import BLUE, MUTED, ORANGE, UNKNOWN, Axis, Chart, Mark, Point
from eegraph_tune.report.document import Panel, Section, filled
from eegraph_tune.report.phrases import OBTAINED
from eegraph_tune.support.text import MEASURES, counted

MOST_LEAVES = 24

_MOST_LABELLED = 12
_SHOWN_COMPONENTS = 3


def sections(comparison: Comparison) -> Iterator[Section]:
    members = comparison.workloads
    if not comparison.obstacle:
        panels = [_components(comparison), _loadings(comparison), _dendrogram(comparison)]
        yield Section("workloads", "Workloads compared", "", panels)
    tables: dict[str, list[list[str]]] = {}
    for one in comparison.nearest:
        nearest = tables.setdefault(f"Past workloads nearest to {members[one.of].label}", [])
        nearest.append(_row(members[one.workload], one.distance))
    if members and not any(member.own for member in members):
        tables["Winners"] = [_row(member, None) for member in members]
    header = ["Workload", "Distance", "Winner", "For"]
    panels = [Panel(name, table=filled([header, *own]), columns=3) for name, own in tables.items()]
    yield Section("nearest", "Similar workloads", "", panels)


def _row(member: Member, distance: float | None) -> list[str]:
    cells = [member.label, UNKNOWN if distance is None else f"{distance:.2f}"]
    if not (winner := member.winner):
        return [*cells, "not tuned", UNKNOWN]
    goal, basis = MEASURES.get(winner.objective, ""), OBTAINED.get(winner.basis, "")
    return [*cells, winner.config, f"{goal}, {basis}, {winner.device}"]


def _components(comparison: Comparison) -> Panel:
    marks, few = [], len(comparison.workloads) <= _MOST_LABELLED
    for one in comparison.workloads:
        first, second, *_ = *one.scores, 0.0
        shape, colour, legend = ("star", ORANGE, "this page's") if one.own else ("dot", BLUE, "")
        label = one.label if few or one.own else ""
        marks.append(Mark(shape, [(first, second)], colour, legend, one.label, label))
    chart = Chart(Axis("PC1", fitted=True), Axis("PC2", fitted=True), marks)
    return Panel("Principal components", "computed", chart=chart, columns=2)


def _loadings(comparison: Comparison) -> Panel:
    shown = comparison.components[:_SHOWN_COMPONENTS]
    table = [["Feature", *(f"PC{number}" for number, _ in enumerate(shown, 1))]]
    for place, feature in enumerate(comparison.features):
        table.append([feature, *(f"{one.loadings[place]:+z.2f}" for one in shown)])
    table.append(["Explained variance", *(f"{one.explained_variance:.1%}" for one in shown)])
    caption = f"Computed over {counted(len(comparison.workloads), 'workload')}, from the "
    caption += "standardised features that all have and in which they differ."
    caption += "".join(f" Left out: {reason}." for reason in comparison.left_out)
    if twins := sum(merge.distance == 0 for merge in comparison.merges):
        caption += f" These features cannot tell {twins:,} of the workloads from another."
    return Panel("Loadings of the components", "computed", caption, table=table)


def _dendrogram(comparison: Comparison) -> Panel:
    """As a chart and as an indented table. With too many workloads, the closest share a leaf."""
    members, merges = comparison.workloads, comparison.merges
    clusters = {place: [member] for place, member in enumerate(members)}
    for node, merge in enumerate(merges[: max(0, len(members) - MOST_LEAVES)], len(members)):
        clusters[node] = clusters.pop(merge.left) + clusters.pop(merge.right)
    leaves: list[str] = []
    marks, table = [], [["Cluster", "Joined at distance"]]

    def visit(node: int, indent: str) -> Point:
        """Add a branch, and return the point at which it ends."""
        if cluster := clusters.get(node):
            named = max(cluster, key=lambda member: member.own)
            more = f" and {len(cluster) - 1:,} more" * (len(cluster) > 1)
            leaves.append("* " * named.own + named.label + more)
            table.append([indent + leaves[-1], ""])
            return 0.0, len(leaves) - 1
        merge = merges[node - len(members)]
        table.append([f"{indent}+", f"{merge.distance:.2f}"])
        upper, lower = (visit(branch, f"{indent}| ") for branch in (merge.left, merge.right))
        fork = [upper, (merge.distance, upper[1]), (merge.distance, lower[1]), lower]
        marks.append(Mark("rule", fork, MUTED, tip=f"{merge.distance:.2f} apart"))
        return merge.distance, (upper[1] + lower[1]) / 2

    visit(len(members) + len(merges) - 1, "")
    caption = "By average linkage. Workloads that join at a shorter distance are more alike."
    chart = Chart(Axis("distance"), Axis("", rows=leaves), marks)
    return Panel("Dendrogram", "computed", caption, chart, table, columns=3)
