"""Which graphs a corpus holds, and what is recorded on each."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import cycle, islice
from pathlib import Path

from eegraph_tune import formats
from eegraph_tune.algorithms.registry import ALGORITHMS, CORE
from eegraph_tune.choose.recording import shapes
from eegraph_tune.graph.csr import Graph
from eegraph_tune.graph.generators import generate
from eegraph_tune.graph.sampling import DEFAULT_SAMPLER, SAMPLERS
from eegraph_tune.graph.transform import symmetrised, with_random_weights

_ALL = " ".join(CORE)
_PATHS = "sssp sswp"
_OTHERS = ("coloring", "spmv", "bc:16", "mis", "msf")

SET_ASIDE = frozenset({"cit-HepPh", "mdual", "gcide", "powerlaw", "grid"})
"""A fifth of the families, of unlike kinds. Compare variants of the prior on the others."""

_SNAP = "SNAP, Stanford University"
_LAW = "Laboratory for Web Algorithmics, University of Milan"
_DIMACS = "9th DIMACS Implementation Challenge, from US Census TIGER"
_CHECK_INS = "Cho, Myers and Leskovec, through SNAP and KONECT"


@dataclass(frozen=True)
class Public:
    """A published graph. Graphs of one family come from the same data or the same study."""

    file: str
    family: str
    credit: str
    directed: bool = False


PUBLIC = {
    "4elt": Public("4elt.graph.gz", "4elt", "Walshaw's graph partitioning archive"),
    "USA-road-FLA": Public("USA-road-FLA.pace.gr.xz", "US roads", _DIMACS),
    "USA-road-NY": Public("USA-road-NY.pace.gr.xz", "US roads", _DIMACS),
    "bremen": Public("bremen_dist.mtx.xz", "bremen", "the fast_paths project's test map", True),
    "cit-HepPh": Public("cit-HepPh.txt.gz", "cit-HepPh", _SNAP, True),
    "cnr-2000": Public("cnr-2000.mtx.xz", "cnr-2000", _LAW, True),
    "dblp-2010": Public("dblp-2010.mtx.xz", "dblp", _LAW),
    "email-Enron": Public("email-Enron.txt.gz", "Enron", _SNAP),
    "gcide": Public("gcide.dict.dz", "gcide", "the GNU Collaborative International Dictionary"),
    "loc-gowalla": Public("loc-gowalla.el.gz", "check-ins", _CHECK_INS),
    "loc-brightkite": Public("out.loc-brightkite_edges.gz", "check-ins", _CHECK_INS),
    "mdual": Public("mdual.graph.gz", "mdual", "METIS, George Karypis"),
    "he188": Public("pace2017-he188.pace.gr.xz", "PACE", "PACE 2017 treewidth challenge"),
    "soc-Slashdot": Public("soc-Slashdot0902.txt.gz", "Slashdot", _SNAP, True),
    "wiki-Vote": Public("wiki-Vote.txt.gz", "wiki-Vote", _SNAP, True),
}


@dataclass(frozen=True)
class Recipe:
    """`name` is a public graph or `family:scale:degree`, then variations, joined by `+`.

    The other fields list kinds of query, by name. Without `+unweighted`, a graph with no weights
    gets some.
    """

    name: str
    timed: str = _ALL
    capped: str = ""
    metered: str = ""
    samplers: tuple[str, ...] = tuple(dict.fromkeys([DEFAULT_SAMPLER, *SAMPLERS]))

    @property
    def public(self) -> Public | None:
        return PUBLIC.get(self.name.split("+")[0])

    @property
    def family(self) -> str:
        return self.public.family if self.public else self.name.split(":")[0]

    def samplers_for(self, query: str) -> tuple[str, ...]:
        """The default comes first. Tuning samples neither APSP nor sources that go together."""
        algorithm, *options = query.split(":")
        together = options and ALGORITHMS[algorithm].takes_source
        return () if together or algorithm == "apsp" else self.samplers

    @property
    def bulk(self) -> int:
        """Roughly the edges that must be drawn."""
        if self.public:
            return 1 << 26 if "squared" in self.name or self.family == "gcide" else 0
        _, scale, degree = self.name.split("+")[0].split(":")
        return int(degree) << int(scale)

    def build(self, folder: Path) -> Graph:
        """Public graphs are read from `folder`."""
        base, *variations = self.name.split("+")
        if (public := self.public) and public.file.endswith(".dict.dz"):
            graph = shapes.words_sharing_entries(folder / public.file)
        elif public:
            options = formats.ReadOptions(directed=public.directed)
            graph = formats.load(folder / public.file, options).graph
        else:
            family, scale, degree = base.split(":")
            make = shapes.draw if family in shapes.FAMILIES else generate
            graph = make(family, int(scale), int(degree))
        for variation in variations:
            if variation == "symmetrised":
                graph = symmetrised(graph).graph
            elif variation != "unweighted":
                graph = shapes.VARIATIONS[variation](graph)
        bare = graph.weights is None and "unweighted" not in variations
        return with_random_weights(graph, 1) if bare else graph


def _together(many: int, some: int, few: int) -> list[str]:
    """Every kind of query that has sources. The algorithms take turns."""
    kinds = (
        "bfs:{many}:summary sssp:{some}:summary sswp:{few}:predecessors ppr:{few}:top "
        "bfs:{many}:max_depth sssp:{few}:predecessors sswp:{some}:summary "
        "bfs:{some} sssp:{many}:cutoff sswp:{many}:nearest ppr:{some}:top "
        "bfs:{few}:predecessors sssp:{some}:targets sswp:{some}:cutoff "
        "bfs:{many}:targets sssp:{many}:nearest sswp:{few} ppr:1:top "
        "bfs:{some}:nearest sssp:{few} bfs:{few}:summary sssp:1:cutoff bfs:1:max_depth"
    )
    return kinds.format(many=many, some=some, few=few).split()


def _in_turn(recipes: Sequence[Recipe], kinds: Sequence[str], count: int) -> list[Recipe]:
    """Each recipe of all five algorithms gains the next `count` kinds, and meters the first."""
    widened, turns = [], cycle(kinds)
    for recipe in recipes:
        more = list(islice(turns, count if recipe.timed.startswith(_ALL) else 0))
        timed, by_energy = [recipe.timed, *more], [*recipe.metered.split(), *more[:1]]
        widened.append(replace(recipe, timed=" ".join(timed), metered=" ".join(by_energy)))
    return widened


def _parts(names: Sequence[str], sizes: Sequence[int]) -> list[Recipe]:
    return _for("apsp", [f"{name}+first{size}" for name, size in zip(names, cycle(sizes))])


def _for(query: str, names: Sequence[str]) -> list[Recipe]:
    """Every fourth is metered."""
    return [Recipe(name, query, metered=query * (at % 4 == 0)) for at, name in enumerate(names)]


_FOR_APSP = (
    *("loc-gowalla", "USA-road-NY", "mdual", "cit-HepPh", "bremen", "dblp-2010+real", "wiki-Vote"),
    *("email-Enron+unweighted", "soc-Slashdot", "4elt+real", "cnr-2000", "kron:14:16"),
    *("urand:13:64", "geometric:14:20", "ratings:14:10", "grid:14:2", "cliques:14:12"),
)
_FOR_FRIENDS = (
    *("USA-road-NY", "mdual", "cit-HepPh", "bremen", "dblp-2010", "wiki-Vote", "email-Enron"),
    *("4elt", "soc-Slashdot", "loc-brightkite", "urand:17:8", "geometric:16:6", "grid:17:2"),
    *("kron:13:8", "smallworld:16:8", "ratings:14:6", "communities:15:8", "powerlaw:15:4"),
)


def _merged(recipes: Iterable[Recipe]) -> tuple[Recipe, ...]:
    """One for each graph."""
    named: dict[str, Recipe] = {}
    for recipe in recipes:
        if first := named.get(recipe.name):
            timed, metered = f"{first.timed} {recipe.timed}", f"{first.metered} {recipe.metered}"
            recipe = replace(first, timed=timed, metered=metered)
        named[recipe.name] = recipe
    return tuple(named.values())


# Families and sizes alternate, so that a recording that ends early is still varied.
_CUDA = (
    Recipe("loc-gowalla", capped="bfs pr sssp", metered="sssp pr bfs"),
    Recipe("USA-road-NY", capped="bfs cc sswp"),
    Recipe("kron:20:16", capped=_ALL, metered="sswp cc pr"),
    Recipe("cnr-2000", capped="cc pr sssp", metered="bfs sswp pr"),
    Recipe("mesh:20:3+shuffled", capped="bfs pr sssp", metered="pr sssp cc"),
    Recipe("urand:19:8+directed", capped="cc sssp sswp"),
    Recipe("he188", capped="bfs pr sswp", metered="cc sssp bfs"),
    Recipe("kron:22:16", capped="bfs sssp", metered="sssp bfs cc"),
    Recipe("mdual", metered="cc pr sswp"),
    Recipe("web:21:10", capped="bfs cc pr sswp", metered="pr sswp sssp"),
    Recipe("USA-road-FLA", metered="bfs sssp pr"),
    Recipe("soc-Slashdot", metered="sswp cc pr"),
    Recipe("urand:21:16", capped="bfs cc", metered="cc pr sswp"),
    Recipe("dblp-2010", metered="bfs sswp sssp"),
    Recipe("geometric:20:6", capped="cc pr", metered="sssp cc bfs"),
    Recipe("bremen", metered="bfs sssp pr"),
    Recipe("communities:22:14", capped="pr sssp", metered="pr sssp cc"),
    Recipe("kron:24:16", "bfs cc pr sssp", capped="pr sssp", metered="pr"),
    Recipe("ratings:20:12+real", metered="sssp pr"),
    Recipe("powerlaw:22:7+shuffled", capped="cc sswp", metered="pr bfs sswp"),
    Recipe("cit-HepPh", metered="bfs pr sssp"),
    Recipe("smallworld:19:3", capped="bfs sssp", metered="sswp pr cc"),
    Recipe("4elt"),
    Recipe("cliques:19:12", capped="pr sssp sswp"),
    Recipe("email-Enron"),
    Recipe("grid:20:2+spread", metered="bfs cc sssp"),
    Recipe("wiki-Vote"),
    Recipe("citation:20:8"),
    Recipe("loc-brightkite"),
    Recipe("loc-gowalla+unweighted", _PATHS),
    Recipe("urand:24:16", "bfs cc pr sssp"),
    Recipe("USA-road-NY+real", _PATHS),
    Recipe("cnr-2000+real", _PATHS),
    Recipe("communities:20:16+directed"),
    Recipe("kron:19:16+real", _PATHS),
    Recipe("USA-road-NY+unweighted", _PATHS),
    Recipe("cnr-2000+symmetrised"),
    Recipe("kron:18:16+directed"),
    Recipe("smallworld:20:12+unweighted"),
    Recipe("grid:16:2"),
    Recipe("powerlaw:20:8+directed"),
    Recipe("mesh:22:3"),
    Recipe("urand:18:2"),
    Recipe("cnr-2000+unweighted", _PATHS),
    Recipe("dblp-2010+spread", _PATHS),
    Recipe("geometric:17:20+shuffled"),
    Recipe("kron:16:48+sorted"),
    Recipe("soc-Slashdot+symmetrised"),
    Recipe("web:18:16+symmetrised"),
    Recipe("mesh:17:3+directed"),
    Recipe("powerlaw:18:3+unweighted"),
    Recipe("smallworld:16:8"),
    Recipe("cit-HepPh+symmetrised"),
    Recipe("urand:15:32+spread"),
    Recipe("grid:22:2", "bfs cc pr sssp"),
    Recipe("USA-road-NY+shuffled"),
    Recipe("kron:14:8"),
    Recipe("cliques:16:6+shuffled"),
)

_MORE_SHAPES = """
    soc-Slashdot+squared email-Enron+squared+shuffled
    cit-HepPh+squared+real USA-road-FLA+squared bremen+symmetrised+squared
    dblp-2010+squared+shuffled 4elt+squared+spread loc-gowalla+shuffled+real loc-gowalla+directed
    loc-gowalla+sorted+spread cnr-2000+shuffled cnr-2000+symmetrised+shuffled+spread
    USA-road-FLA+shuffled+spread USA-road-FLA+directed+real dblp-2010+shuffled+unweighted
    he188+shuffled+real he188+directed+spread soc-Slashdot+shuffled+spread mdual+real
    kron:21:8+shuffled+spread kron:21:24+directed kron:19:40+unweighted kron:22:4+sorted
    kron:17:24+real urand:20:4+real urand:20:24+spread urand:22:6+unweighted urand:17:48+directed
    mesh:21:3+real mesh:19:3+shuffled+spread mesh:21:3+shuffled+unweighted grid:19:2+shuffled+real
    smallworld:21:6+shuffled smallworld:18:24+real smallworld:22:2+spread
    web:22:8+symmetrised+real web:19:6+spread web:20:12+unweighted
    citation:21:12+symmetrised citation:18:20+shuffled+real citation:22:4+spread
    geometric:21:10+shuffled+spread geometric:22:3+unweighted
    geometric:18:4+directed cliques:21:8+shuffled+real cliques:18:30+directed
    cliques:20:3+unweighted communities:19:30+spread
    communities:18:10+unweighted communities:21:20+directed ratings:21:6+shuffled
    ratings:18:30+spread ratings:19:10+directed+unweighted
"""
"""For the default five alone. Trees only interpolate, so they need graphs of many shapes."""
_MORE_ON_CUDA = (
    Recipe("gcide", metered=_ALL),
    Recipe("mdual+squared+shuffled", metered="bfs sssp"),
    Recipe("powerlaw:21:12+real", metered="sssp cc"),
    Recipe("cliques:20:24+spread", capped="bfs pr sssp"),
    Recipe("web:20:24+shuffled", capped="bfs cc sssp"),
    Recipe("loc-brightkite+squared", capped=_ALL),
    Recipe("communities:21:6+real", capped="bfs cc pr sswp"),
    Recipe("geometric:19:30+real", capped="bfs sssp sswp"),
    *map(Recipe, _MORE_SHAPES.split()),
)

_CPU = tuple(
    Recipe(name)
    for name in (
        *(name for name in PUBLIC if name not in ("he188", "USA-road-FLA")),
        "kron:17:16",
        "urand:17:8",
        "grid:17:2+spread",
        "web:17:10",
        "smallworld:16:8+unweighted",
        "mesh:16:3+shuffled",
        "powerlaw:17:5+directed",
        "geometric:16:6",
        "communities:17:8+real",
        "ratings:16:10+real",
        "cliques:16:6",
        "citation:17:6+real",
        "kron:14:8+real",
        "grid:19:2+real",
    )
)


def _catalogue(
    five: Sequence[Recipe], others: int, together: Sequence[str], kinds: int, sizes: Sequence[int]
) -> tuple[Recipe, ...]:
    """Each graph gets so many of the `others`, and so many `kinds` of `together`."""
    recipes = _in_turn(_in_turn(five, _OTHERS, others), together, kinds)
    return _merged([*recipes, *_for("friends", _FOR_FRIENDS), *_parts(_FOR_APSP, sizes)])


def _one_sampler_after(count: int, recipes: Sequence[Recipe]) -> tuple[Recipe, ...]:
    """The other samplers add about half to a case's time."""
    return *recipes[:count], *(replace(one, samplers=(DEFAULT_SAMPLER,)) for one in recipes[count:])


CATALOGUES = {
    "cuda": _one_sampler_after(
        11, _catalogue(_CUDA, 2, _together(1024, 64, 8), 3, (8192, 2048, 4096)) + _MORE_ON_CUDA
    ),
    "cpu": _catalogue(_CPU, len(_OTHERS), _together(128, 16, 3), 9, (2048, 512, 1024)),
}
