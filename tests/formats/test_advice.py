"""Every flag that a refusal or a note suggests for a table is tried, and gives the right graph."""

import re

import pytest

from cli.invoking import invoke
from eegraph_tune import formats
from eegraph_tune.errors import InputError
from formats.samples import arcs, parquet

FLAG = re.compile(
    r"--columns [^\s,]+(?:,[^\s,;]+)+|--format [a-z]+:[a-z]+|--skip-lines \d+|--duplicates [a-z]+"
    r"|--(?:skip-missing|(?:no-)?bipartite|(?:un)?directed)"
)
PAIRS = [(5 * n % 7 + 4, 3 * n % 8 + 4) for n in range(14)]
WEIGHTED = [(*pair, 100 + n) for n, pair in enumerate(PAIRS)]
NAMES = [(f"p{u}", f"p{v}") for u, v in PAIRS]
COUNTED = [(1, 2), (2, 3), (3, 9)]


def rows(template, edges=PAIRS, head=""):
    return head + "".join(template.format(*edge, n=n) + "\n" for n, edge in enumerate(edges))


def as_text(edges):
    return [(str(u), str(v)) for u, v in edges]


# A table, and the arcs that each flag gives, in the order in which its message names them. Where
# integers leave more than one pair of ends possible, none is suggested.
REFUSED = {
    "wide, no header": (rows("Q,70,{},,{},0,X{n}", NAMES), [NAMES]),
    "a time first": (rows("16000000{n:02} {} {}"), []),
    "a clock first": (rows("{n}0 {} {}"), []),
    "numbered rows": (rows("{n} {} {}"), []),
    "triples": (rows("{}\tlikes\t{}", NAMES), [NAMES]),
    "arrows": (rows("{} -> {}"), []),
    "unfamiliar names": (rows("{n}00;{};{}", NAMES, "Nr;Von;Nach\n"), [NAMES]),
    "two pairs": (rows("{},9{n},{},80", PAIRS, "Src IP,Src Port,Dst IP,Dst Port\n"), []),
    "all loops": (rows("ppi,ppi,{},{}", PAIRS, "kind,shown,x_index,y_index\n"), []),
    "a bad weight": (rows("{},{},3", head="from,to,age\n") + "4,5,NA\n", [[*PAIRS, (4, 5)]]),
    "a bad weight, odd names": ("~id,~from,~to,d:int\n9,1,2,5\n8,2,3,\n", [[(1, 2), (2, 3)]]),
    "a short line": (rows("{} {} {}", WEIGHTED) + "4 5\n", [[*PAIRS, (4, 5)]]),
    "a long line": (rows("{} {}") + "4 5 7\n", [[*PAIRS, (4, 5)]]),
    "a long weighted line": (rows("{} {} {}", WEIGHTED) + "4 5 7 8\n", [[*PAIRS, (4, 5)]]),
    "decimal commas": (rows("{},{},0,5", head="from,to,km\n"), [PAIRS]),
    "row labels with no name": (rows("{n},{},{}", head="who,whom\n"), []),
    "odd lines on top": (rows("{} {}", head="99 77 x y z\n3\n"), [PAIRS]),
    "counts that disagree": (rows("{} {} {}", WEIGHTED, "99 77\n"), [WEIGHTED]),
    "an empty end": (rows("{},{}", head="from,to\n") + "4,\n", [PAIRS]),
    "NA among names": (
        rows("{},{}", NAMES, "from,to\n") + "p4,NA\n",
        [NAMES, [*NAMES, ("p4", "NA")]],
    ),
    "a name among integers": (rows("{} {}") + "4 x\n", [[*as_text(PAIRS), ("4", "x")]]),
    "a rounded id": ("from,to\n1.23457E+11,5\n", [[("1.23457E+11", "5")]]),
    "a point in an id": ("from;to\n1.000;5\n", [[("1.000", "5")]]),
    "colons": ("1: 2\n2: 3\n", [[("1:", "2"), ("2:", "3")]]),
    "pandas' header": (rows("{},{},{}", WEIGHTED, "0,1,2\n"), [[(0, 1, 2), *WEIGHTED], WEIGHTED]),
    "pandas' short header": (rows("{},{}", head="0,1\n"), [[(0, 1), *PAIRS], PAIRS]),
    "counts or an edge": (rows("{} {}", COUNTED, "4 3\n"), [[(4, 3), *COUNTED], COUNTED]),
    "cut short, or an edge": (rows("{} {}", head="20 90\n"), [[(20, 90), *PAIRS], PAIRS]),
    "an unknown direction": (
        "from,to,oneway\n1,2,yes\n2,3,-1\n",
        [[(1, 2), (2, 3)], [(1, 2), (2, 1), (2, 3), (3, 2)]],
    ),
    "a way back with its own cost": (
        "source,target,cost,reverse_cost\n1,2,5,-1\n2,3,6,7.5\n",
        [[(1, 2, 5), (2, 3, 6)], [(1, 2, 5), (2, 1, 5), (2, 3, 6), (3, 2, 6)]],
    ),
    "two kinds of id": (
        "userId,movieId\n2,1\n1,1\n",
        [[("userId:1", "movieId:1"), ("userId:2", "movieId:1")], [(1, 1), (2, 1)]],
    ),
    "an unfamiliar header": (
        rows("{},{}", NAMES, "who,whom\n"),
        [[*NAMES, ("who", "whom")], NAMES],
    ),
    "a number in the header": (
        rows("{},{},5", NAMES, "from,to,2019\n"),
        [[("from", "to", 2019), *((*edge, 5) for edge in NAMES)], [(*e, 5) for e in NAMES]],
    ),
    "a null end": (parquet(src=[1, 2, 3], dst=[2, None, 1]), [[(1, 2), (3, 1)]]),
    "a null weight": (parquet(src=[1, 2], dst=[2, 3], km=[4, None]), [[(1, 2), (2, 3)]]),
    "open ends in Parquet": (
        parquet(k=["x", "y", "z"], p=[1, 2, 3], q=[2, 3, 1]),
        [],
    ),
}

NOTED = {
    "two id spaces": (":START_ID(A)|:END_ID(B)\n1|2\n2|1\n", [[(1, 2), (2, 1)]]),
    "repeats": ("2 1\n2 1\n", [[(2, 1), (2, 1)]]),
    "ascending": ("1 2\n", [[(1, 2), (2, 1)]]),
    "times as weights": ("2 1 1700000000\n", [[(2, 1, 1700000000)], [(2, 1)]]),
    "two weights": ("from,to,km,minutes\n2,1,4,7\n", [[(2, 1, 4)], [(2, 1)]]),
    "a capacity": ("from,to,capacity\n2,1,4\n", [[(2, 1, 4)], [(2, 1)]]),
    "a column with no name": ("[from],[to],#\n2,1,4\n", [[(2, 1, 4)], [(2, 1)]]),
    "counts": (
        rows("{} {}", [(2, 1), (0, 2), (2, 0)], "3 3\n"),
        [[(3, 3), (2, 1), (0, 2), (2, 0)]],
    ),
}


def follow(capsys, path, message):
    """The arcs that the command line reads with each flag in the message."""
    for flag in FLAG.findall(message):
        ended = invoke(capsys, "convert", path, out := path.with_name("out.bin"), *flag.split())
        assert ended.status == 0, (flag, ended.err)
        yield arcs(formats.load(out).graph)


def saved(folder, content):
    (path := folder / "table").write_bytes(
        content.encode() if isinstance(content, str) else content
    )
    return path


@pytest.mark.parametrize(("content", "graphs"), REFUSED.values(), ids=REFUSED)
def test_the_flags_in_a_refusal(tmp_path, capsys, content, graphs):
    with pytest.raises(InputError) as caught:
        formats.load(path := saved(tmp_path, content))
    assert list(follow(capsys, path, str(caught.value))) == list(map(sorted, graphs))


@pytest.mark.parametrize(("content", "graphs"), NOTED.values(), ids=NOTED)
def test_the_flags_in_a_note(tmp_path, capsys, content, graphs):
    notes = formats.load(path := saved(tmp_path, content)).notes
    assert list(follow(capsys, path, "\n".join(notes))) == list(map(sorted, graphs))
