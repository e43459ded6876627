"""GraphML, GEXF, GML, Pajek and JSON, as NetworkX and other programs write them."""

import gzip
import io
import json
import re
import sys

import networkx as nx
import pytest

from eegraph_tune.formats import ReadOptions, documents, opening, registry, xml_files
from formats.samples import GEXF, GML, GRAPHML, arcs, labels

WRITERS = {"graphml": nx.write_graphml, "gml": nx.write_gml, "pajek": nx.write_pajek}
WRITERS["gexf"] = nx.write_gexf
WRITERS["json"] = lambda graph, file: file.write(
    json.dumps(nx.node_link_data(graph, edges="edges")).encode()
)
NODES = '<node id="a"/><node id="b"/><node id="c"/>'
WEIGHT = '<key id="w" for="edge" attr.name="weight">{}</key>'


def written(network, write=nx.write_graphml):
    write(network, file := io.BytesIO())
    return file.getvalue()


def graphml(body, keys="", default=' edgedefault="directed"'):
    return f"<graphml>{keys}<graph{default}>{body}</graph></graphml>"


def edge(tail, head, weight=None, more=""):
    data = "" if weight is None else f'<data key="w">{weight}</data>'
    return f'<edge source="{tail}" target="{head}" {more}>{data}</edge>'


@pytest.mark.parametrize("kind", [nx.Graph, nx.DiGraph, nx.MultiDiGraph])
@pytest.mark.parametrize("format", WRITERS)
def test_what_networkx_writes(load, format, kind):
    network = kind()
    network.add_weighted_edges_from(
        [("é", "a & b", 2.5), ("é", "a & b", 3), ("x", "é", 1e-05), ("x", "x", 2**40)]
    )
    network.add_node("alone")
    loaded = load(written(network, WRITERS[format]))
    assert (loaded.format, loaded.graph.directed) == (format, network.is_directed())
    assert labels(loaded.graph) == sorted(network)
    assert arcs(loaded.graph) == sorted(network.to_directed().edges(data="weight"))


def test_three_vertices_in_a_row(load):
    graph = load(written(nx.path_graph(3))).graph
    assert (arcs(graph), graph.directed) == ([(0, 1), (1, 0), (1, 2), (2, 1)], False)


@pytest.mark.parametrize("write", [nx.write_graphml, nx.write_gml])
def test_streets_have_their_attributes_as_columns(load, refusal, write):
    streets = nx.MultiDiGraph(crs="epsg:4326")
    streets.add_node(9_000_000_001, x="13.4", y="52.5")
    streets.add_edge(9_000_000_001, 17, osmid="[4, 5]", length="80.5", travel_time="9", lanes="2")
    streets.add_edge(17, 23, osmid="6", oneway="True", length="12.25", travel_time="1.5")
    content = written(streets, write)
    assert arcs(load(content).graph) == [(17, 23, 12.25), (9_000_000_001, 17, 80.5)]
    timed = load(content, columns="target,source,travel_time").graph
    assert arcs(timed) == [(17, 9_000_000_001, 9), (23, 17, 1.5)]
    assert "'travel_time'" in refusal(content, columns="source,target,time")
    for columns, words in [
        ("source,target,lanes", "from '17' to '23', the weight is missing (column 'lanes')"),
        ("source,target,osmid", "'[4, 5]' is not a number"),
        ("source,length", "only the weight is chosen"),
    ]:
        message = refusal(content, columns=columns)
        assert words in message and "--columns source,target " in message
    assert arcs(load(content, columns="source,target").graph) == [(17, 23), (9_000_000_001, 17)]


@pytest.mark.parametrize("write", [nx.write_graphml, nx.write_gml])
def test_a_gap_stops_only_what_needs_the_weights(tmp_path, write):
    write(nx.DiGraph([(1, 2, {"weight": 4}), (2, 3, {})]), tmp_path / "graph")
    with opening.opened(tmp_path / "graph") as source:
        graph = registry.detect(source).load(source, ReadOptions(needs_weights=False)).graph
    assert arcs(graph) == [(1, 2), (2, 3)]
    assert "the edge from '2' to '3', the weight is missing" in graph.weight_fault


@pytest.mark.parametrize("format", WRITERS)
def test_repeated_edges_follow_the_rule(load, format):
    payments = nx.MultiDiGraph([("a", "b", {"weight": amount}) for amount in (50, 50, 20)])
    content = written(payments, WRITERS[format])
    assert arcs(load(content, duplicates="sum").graph) == [("a", "b", 120)]
    assert arcs(load(content).graph) == [("a", "b", amount) for amount in (20, 50, 50)]


AB_BC = [("a", "b"), ("b", "c")]
PATH = graphml(NODES + edge("a", "b") + edge("b", "c"))
DIALECTS = {
    "edges first": (graphml(edge("a", "b") + edge("b", "c") + NODES), AB_BC),
    "nested": (
        graphml(
            f'<node id="a"><graph><node id="b"/><node id="c"/>{edge("b", "c")}</graph></node>'
            + edge("a", "b")
        ),
        AB_BC,
    ),
    "prefixed": (re.sub("<(/?)", r"<\1g:", PATH), AB_BC),
    "outer DTD": ('<!-- <gexf> --><!DOCTYPE graphml SYSTEM "graphml.dtd">' + PATH, AB_BC),
    "UTF-16": (('<?xml version="1.0" encoding="UTF-16"?>' + PATH).encode("utf-16"), AB_BC),
    "packed Latin-1": (
        gzip.compress(
            ('<?xml version="1.0" encoding="ISO-8859-1"?>' + PATH)
            .replace('"c"', '"é"')
            .encode("latin-1")
        ),
        [("a", "b"), ("b", "é")],
    ),
    "default": (
        graphml(
            NODES + edge("a", "b") + edge("b", "c", " 2\n"), WEIGHT.format("<default>5</default>")
        ),
        [("a", "b", 5), ("b", "c", 2)],
    ),
    "drawing": (
        graphml(
            NODES + edge("a", "b", '<y:node id="z">7</y:node>') + edge("b", "c"),
            '<key id="w" for="edge" yfiles.type="edgegraphics"/>',
        ),
        AB_BC,
    ),
    "mixed": (
        graphml(NODES + edge("a", "b") + edge("b", "c", more='directed="false"')),
        [*AB_BC, ("c", "b")],
    ),
    "GML of igraph": (
        'Creator "igraph"\nVersion 1\ngraph\n[\n directed 1 # a " in a comment\n'
        'node [ id 0 name "a" size NaN ] node [ id 1 name "1e5\n#" ]\n'
        "edge [ source 0 target 1 weight 1e-05 ] edge [ source 0 target 1 weight 2E3 ] ]",
        [("a", "1e5\n#", 1e-05), ("a", "1e5\n#", 2000)],
    ),
    "GML with a label twice": (
        'graph [ node [ id 4 label "x" ] node [ id 7 label "x" ] edge [ source 7 target 4 ] ]',
        [(4, 7), (7, 4)],
    ),
    "GML whose edges have a direction of their own": (
        "graph [ directed 0 node [ id 0 ] node [ id 1 ] node [ id 2 ]\n"
        "edge [ source 1 target 0 directed 1 ] edge [ source 1 target 2 ] ]",
        [(1, 0), (1, 2), (2, 1)],
    ),
    "GML with keys that NetworkX refuses": (
        'graph [ directed 1 node [ id 0 _pos "a" ] node [ id 1 ]\n'
        'edge [ source 0 target 1 key "road" value 2 ]\n'
        'edge [ source 0 target 1 key "road" value 3 ] ]',
        [(0, 1, 2), (0, 1, 3)],
    ),
    "Pajek with no labels": ("% a\n*vertices 3\n*arcs\n1 2\n\n3 1\n*Edges\n", [(1, 2), (3, 1)]),
    "Pajek with a label twice": ('*Vertices 2\n1 "x"\n2 "x"\n*Arcs\n1 2\n', [(1, 2)]),
    "Pajek with both": (
        '*Network n\r\n*Vertices 3\r\n1 "a" 0.1 0.2\r\n2 b\r\n3 "c"\r\n'
        '*Arcs :1 "likes"\r\n1 2 c Blue\r\n*Edges\r\n2: 2 3 4 c Red\r\n',
        [("a", "b", 1), ("b", "c", 4), ("c", "b", 4)],
    ),
    "Pajek lists": (
        "*Vertices 4\n*Arcslist\n1 2 3\n2\n*Edgeslist\n4 1\n"
        "*Partition p\n*Vertices 4\n1\n1\n2\n2\n",
        [(1, 2), (1, 3), (1, 4), (4, 1)],
    ),
    "Pajek matrix": ("*Vertices 2\n*Matrix\n0 3\n1 0\n", [(1, 2, 3), (2, 1, 1)]),
    "Pajek two-mode matrix": ("*Vertices 3 1\n*Matrix\n0 1\n", [(1, 3), (3, 1)]),
    "GEXF with a prefix, arcs and edges": (
        f'<g:gexf xmlns:g="x"><g:graph defaultedgetype="directed">{NODES.replace("<", "<g:")}'
        '<g:edge source="a" target="b"/><g:edge source="b" target="c" type="mutual"/>'
        '<g:edge source="c" target="a" type="undirected"/></g:graph></g:gexf>',
        [("a", "b"), ("a", "c"), ("b", "c"), ("c", "a"), ("c", "b")],
    ),
    "JSON of D3, whose links count the nodes": (
        '{"nodes": [{"name": "b"}, {"name": "a"}], "links": [{"source": 1, "target": 0}]}',
        [("a", "b")],
    ),
    "a table that starts like GML": ("graph [1]\nx graph\n", [("graph", "[1]"), ("x", "graph")]),
}


@pytest.mark.parametrize("case", DIALECTS)
def test_dialects(load, case):
    content, wanted = DIALECTS[case]
    assert arcs(load(content).graph) == wanted


@pytest.mark.parametrize("format", WRITERS)
def test_a_named_format_is_read_in_another_encoding(load, format):
    content = written(nx.DiGraph([("a", "b", {"weight": 2})]), WRITERS[format])
    assert arcs(load(content.decode().encode("utf-16"), format=format).graph) == [("a", "b", 2)]


def test_a_direction_that_is_left_open_takes_a_flag(load, refusal):
    content = graphml(NODES + edge("b", "a"), default="")
    assert "pass --directed or --undirected" in refusal(content)
    assert arcs(load(content, directed=True).graph) == [("b", "a")]
    assert arcs(load(content, directed=False).graph) == [("a", "b"), ("b", "a")]


REFUSED = [
    (graphml(NODES + edge("a", "z")), "'z', is not among the nodes"),
    (graphml(NODES + "<hyperedge/>"), "hyperedges"),
    (graphml("<locator/>"), "never fetched"),
    (graphml(NODES + "</graph><graph>"), "more than one graph"),
    (graphml(NODES, default=' edgedefault="both"'), "neither directed nor"),
    (graphml(NODES + edge("a", "b", "NaN"), WEIGHT.format("")), "not a finite number"),
    (graphml(""), "no vertices"),
    (GRAPHML[:-12], "line 9: the XML is damaged or cut short"),
    (GML[:-1], "GML is damaged or cut short"),
    (GML.replace(b"directed 1", b'directed "no"'), "directed must be 0 or 1"),
    ("graph [ " + "a [ " * 2000, "nested too deeply"),
    ('graph [ node [ id 1 ] node [ id "1" ] ]', "the same id"),
    ("*Vertices 2\n*Edges\n0 1\n", "line 3: vertex 0 is out of range"),
    ("*Vertices 2\n*Edges\n1 2 heavy\n", "line 3: the weight 'heavy'"),
    ("*Vertices 2\n*Edges\n1\n", "line 3: expected the numbers of two"),
    ("*Vertices 2\n*Matrix\n0 1\n", "2 cells, not 2 by 2"),
    ("*Vertices 2\n*Events\n", "'*events' is not a section"),
    ("*Vertices 2\n*Arcs\n1 2\n*Network b\n", "more than one network"),
]


@pytest.mark.parametrize(("content", "words"), REFUSED, ids=[words for _, words in REFUSED])
def test_refusals(refusal, content, words):
    assert words in refusal(content)


@pytest.mark.parametrize("content", [GRAPHML.decode(), GEXF.decode()], ids=["graphml", "gexf"])
def test_xml_stays_within_its_limits(refusal, content, tmp_path, monkeypatch):
    (dtd := tmp_path / "own.dtd").write_text('<!ENTITY e "">')
    using = content.replace('id="1"', 'id="1&e;"')
    for doctype in ('[<!ENTITY e "">]', f'[<!ENTITY % p SYSTEM "{dtd}">%p;]', f'SYSTEM "{dtd}"'):
        assert "entities" in refusal(f"<!DOCTYPE g {doctype}>{using}")
    assert "undefined entity" in refusal(using)
    assert "nested more than 100" in refusal(content.replace("<node ", "<a>" * 100 + "<node ", 1))
    monkeypatch.setattr(xml_files, "MAX_TOKEN", 5000)
    monkeypatch.setattr(xml_files, "_BLOCK", 1000)
    assert "tag or comment is longer" in refusal(content.replace('"1"', f'"{"1" * 9000}"', 1))


def test_attributes_stay_within_their_limits(refusal, monkeypatch):
    monkeypatch.setattr(xml_files, "MAX_TOKEN", 5000)
    assert "a value is longer" in refusal(graphml(NODES + edge("a", "b", "1" * 9000)))
    monkeypatch.setattr(documents, "MAX_ATTRIBUTES", 0)
    assert all("more than 0 attributes" in refusal(content) for content in (GRAPHML, GML))


def test_gml_names_its_extra(refusal, monkeypatch):
    monkeypatch.setitem(sys.modules, "networkx", None)
    assert "GML needs networkx: pip install" in refusal(GML)
