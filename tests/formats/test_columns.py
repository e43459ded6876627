"""Tables in the shapes that people publish have their ends found, in text and in Parquet."""

import io

import numpy as np
import pandas as pd
import pytest

import eegraph_tune
from formats.samples import arcs, labels

PAIRS = [(5 * n % 7 + 4, 3 * n % 8 + 4) for n in range(14)]
DAY = "2021-03-{day:02}"


def table(head, template):
    lines = (template.format(u=u, v=v, n=n, day=n + 1) for n, (u, v) in enumerate(PAIRS))
    return "\n".join([head, *lines, ""])


def ends(graph):
    return sorted(tuple(int(str(end).lstrip("p")) for end in arc[:2]) for arc in arcs(graph))


@pytest.mark.parametrize(
    ("head", "template"),
    [
        ("link_id,name,from_node_id,to_node_id", "{n},,{u},{v}"),
        ("payment,to_account,from_account", "{n},{v},{u}"),
        ("hash,block,from_address,to_address", "0x{n},9{n},p{u},p{v}"),
        ("YEAR,CARRIER,ORIGIN,DEST", "2020,AA,p{u},p{v}"),
        ("step,amount,nameOrig,balance,nameDest", "1,{n}.5,p{u},0.5,p{v}"),
        ("seconds,starttime,start station id,end station id", f"30{{n}},{DAY} 10:00,{{u}},{{v}}"),
        ("date,home_team,away_team,home_score,away_score", f"{DAY},p{{u}},p{{v}},1,{{n}}"),
        ("valid_from,valid_to,employee,manager", f"{DAY},{DAY},p{{u}},p{{v}}"),
        ("when,who,whom", "3/{day}/2020 10:30,p{u},p{v}"),
        ("source,from,to", "survey,{u},{v}"),
        ("id,subject,predicate,object,source", "e{n},p{u},is,p{v},db"),
        ("head,relation,tail", "p{u},is,p{v}"),
        ("Person2.id,Person1.id", "{v},{u}"),
        (",0,1", "{n},{u},{v}"),
    ],
)
def test_the_header_settles_the_ends(load, head, template):
    text = table(head, template)
    assert ends(load(text).graph) == sorted(PAIRS)
    assert ends(load(pd.read_csv(io.StringIO(text)).to_parquet()).graph) == sorted(PAIRS)


@pytest.mark.parametrize("head", ["trip,bike,here,there", "user,friend,rank1,rank2"])
def test_a_table_of_many_integers_gets_no_advice(refusal, head):
    rows = np.random.default_rng(0).integers([10**6, 900, 9, 9], size=(500, 4))
    message = refusal(pd.DataFrame(rows, columns=head.split(",")).to_csv(index=False))
    assert "not clear which columns" in message and message.endswith("with --columns")


def test_the_times_at_which_a_trip_starts_and_ends_are_no_vertices(load, refusal):
    text = table("", "15000{day:02}000 15000{day:02}500 {u} {v}").strip()
    assert "not clear which columns" in refusal(text)
    assert ends(load(text, columns="3,4").graph) == sorted(PAIRS)
    assert "not clear" in refusal(table("who,firm,from,to", "p{u},f{v},19{n:02},20{n:02}"))


def test_a_category_is_no_weight(load):
    assert load(table("from_stop,to_stop,transfer_type", "{u},{v},2")).graph.weights is None
    assert load(table("from_stop,to_stop,minutes", "{u},{v},2")).graph.weights is not None
    assert load(table("from_stop,to_stop,trips per day", "{u},{v},2")).graph.weights is not None


@pytest.mark.parametrize(
    "head",
    [
        "8 14 0 1 directed",
        "8\n14",
        "# A crawl\nof some pages that link to each other\n# in 2004",
        "% asym unweighted\n14 8 8",
    ],
)
def test_odd_lines_above_a_table_make_no_edge(load, head):
    assert arcs(load(table(head, "{u} {v}")).graph) == sorted(PAIRS)
    assert arcs(load(table(head, "{u} {v}"), columns="1,2").graph) == sorted(PAIRS)


@pytest.mark.parametrize(
    "edges",
    [
        [(1, 2, 5), (1, 3, 3), (1, 4, 2), (1, 5, 4)],
        [(n, (n + 1) % 12, 5 * n % 11 + 1) for n in range(12)],
        [(n % 4, 4 + n % 5, 4 + n % 3) for n in range(14)],
    ],
    ids=["star", "ring", "two sides"],
)
def test_weights_that_are_like_the_ids_raise_no_doubt(load, edges):
    assert arcs(load("".join(f"{u} {v} {w}\n" for u, v, w in edges)).graph) == sorted(edges)


def test_dates_are_ends_only_if_the_header_says_so(load, refusal):
    rows = "2020-01-01,2020-02-01,7\n2020-03-01,2020-04-01,8\n"
    assert "not clear which columns" in refusal(f"created,deleted,person\n{rows}")
    assert load(f"from,to,weight\n{rows}").graph.vertices == 4


def test_names_line_up_under_a_header_that_starts_with_a_sign(load):
    text = table(
        "<END>\n\n~ \tInit node \tTerm node \tCapacity \tLength \t;", "\t{u}\t{v}\t9\t{n}\t;"
    )
    read = load(text, columns="Init node,Term node,Length").graph
    assert arcs(read) == sorted((*pair, n) for n, pair in enumerate(PAIRS))
    assert arcs(load(text).graph) == arcs(read)


def test_a_row_that_was_commented_out_stays_out(load):
    text = "from\tto\nann\tbo\n# bo\tann\n# of jobs\tann\n# a remark\n"
    assert arcs(load(text).graph) == [("# of jobs", "ann"), ("ann", "bo")]


def test_na_is_a_name_in_quotes_or_among_country_codes(load):
    assert labels(load('"from","to"\n"ash","NA"\n').graph) == ["NA", "ash"]
    assert labels(load("from,to\nZA,NA\nNA,BW\n").graph) == ["BW", "NA", "ZA"]


def test_a_row_that_lacks_an_end_leaves_the_other_a_vertex(load):
    graph = load("from,to\n1,2\n3,NA\n,4\n", skip_missing=True).graph
    assert (labels(graph), arcs(graph)) == ([1, 2, 3, 4], [(1, 2)])


@pytest.mark.parametrize("prefix", ["", "p"])
@pytest.mark.parametrize(
    ("head", "template"),
    [
        ("| source | target |\n|:---|---:|", "| @{u} | @{v} |"),
        (" source | target\n--------+--------", " @{u} | @{v}"),
        ("Edges\n-----", "@{u} @{v}"),
        ("source,target\n\n---,---", "@{u},@{v}"),
        ("+---+---+\n| source | target |\n+---+---+", "| @{u} | @{v} |\n+---+---+"),
        ("source,target\r\n------,------\r", "@{u},@{v}\r"),
    ],
)
def test_a_rule_of_dashes_is_no_edge(load, head, template, prefix):
    assert ends(load(table(head, template.replace("@", prefix))).graph) == sorted(PAIRS)


def test_negative_reverse_costs_are_no_ways_back(load):
    text = table("source,target,cost,reverse_cost", "{u},{v},2.5,-1")
    assert ends(load(text).graph) == sorted(PAIRS)
    assert ends(load(pd.read_csv(io.StringIO(text)).to_parquet()).graph) == sorted(PAIRS)


def test_durations_weigh_their_seconds_or_are_refused(load):
    frame = pd.DataFrame({"src": [1, 2], "dst": [2, 3], "ride": pd.to_timedelta(["5min", "1.5s"])})
    assert arcs(load(frame.to_parquet()).graph) == [(1, 2, 300), (2, 3, 1.5)]
    for held in (frame, frame.convert_dtypes(dtype_backend="pyarrow")):
        assert eegraph_tune.run(held, "sssp", source=1).value_of(3) == 301.5
    clocked = pd.DataFrame({"src": [1], "dst": [2], "duration": ["00:05:00"]})
    with pytest.raises(eegraph_tune.InputError, match="'00:05:00'"):
        eegraph_tune.run(clocked, "sssp")
