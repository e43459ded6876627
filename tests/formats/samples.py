"""Graphs as plain Python values, and files made from the published layouts, not by our writers."""

import io
import json
import struct
import zipfile

import numpy as np
import pyarrow.feather
import pyarrow.parquet
import zstandard
from hypothesis import HealthCheck, Phase, settings
from scipy import sparse

from eegraph_tune.graph.build import from_edges
from eegraph_tune.graph.ids import VertexIds

seeded = settings(
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=20,
    phases=[Phase.generate],
    suppress_health_check=list(HealthCheck),
)

VERTICES = 6
EDGES = [(0, 1, 7), (0, 2, 9), (0, 5, 14), (1, 3, 300), (2, 0, 4), (3, 4, 6), (5, 4, 1)]
"""An odd number of arcs, in CSR order. Vertex 4 has no out-arc."""

SOURCES, TARGETS, WEIGHTS = (np.array(column) for column in zip(*EDGES, strict=True))
OFFSETS = np.searchsorted(SOURCES, np.arange(VERTICES + 1))


def arcs(graph):
    """The arcs under the user's ids, sorted: (source, target) or (source, target, weight)."""
    rows = np.repeat(np.arange(graph.vertices), graph.degrees().astype(int))
    columns = [graph.ids.of(rows), graph.ids.of(graph.targets)]
    columns += [] if graph.weights is None else [graph.weights]
    return sorted(zip(*(column.tolist() for column in columns), strict=True))


def labels(graph):
    return graph.ids.of(np.arange(graph.vertices)).tolist()


def expected(weighted=True, first=0):
    return [(u + first, v + first, w)[: 2 + weighted] for u, v, w in EDGES]


def example(ids=None, weights=WEIGHTS, directed=True):
    return from_edges(SOURCES, TARGETS, weights, ids or VertexIds(VERTICES), directed).graph


def raw(dtype, *columns):
    return np.stack(columns, axis=1).astype(dtype).tobytes()


def subway(weighted, offsets=OFFSETS, targets=TARGETS):
    body = raw("<u4", targets, WEIGHTS) if weighted else raw("<u4", targets)
    return struct.pack("<II", VERTICES, len(EDGES)) + raw("<u4", offsets[:-1]) + body


def ecl(weighted, offsets=OFFSETS, targets=TARGETS):
    head = struct.pack("<ii", VERTICES, len(EDGES))
    return head + raw("<i4", offsets) + raw("<i4", targets) + raw("<i4", WEIGHTS) * weighted


def gunrock(weights=WEIGHTS, columns=VERTICES):
    head = struct.pack("<iii", VERTICES, columns, len(EDGES))
    return head + raw("<i4", OFFSETS) + raw("<i4", TARGETS) + raw("<f4", weights)


def galois(version=1, values="<u4", padding=4, weights=WEIGHTS):
    tail = raw(values, weights) if values else b""
    head = struct.pack("<4Q", version, len(tail) // len(EDGES), VERTICES, len(EDGES))
    targets = raw("<u4" if version == 1 else "<u8", TARGETS)
    return head + raw("<u8", OFFSETS[1:]) + targets + bytes(padding) + tail


def gap(weighted):
    parts = [struct.pack("<?qq", True, len(EDGES), VERTICES)]
    matrix = sparse.csr_array((WEIGHTS, (SOURCES, TARGETS)), shape=(VERTICES,) * 2)
    for half in (matrix, matrix.T.tocsr()):
        parts += [raw("<i8", half.indptr), raw("<i4", *(half.indices, half.data)[: 1 + weighted])]
    return b"".join(parts)


def zipped(members):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return file.getvalue()


def parquet(**columns):
    file = io.BytesIO()
    pyarrow.parquet.write_table(pyarrow.table(columns), file)
    return file.getvalue()


def feather(**columns):
    file = io.BytesIO()
    pyarrow.feather.write_feather(pyarrow.table(columns), file, "uncompressed")
    return file.getvalue()


def node_link():
    nodes = [{"id": vertex} for vertex in range(VERTICES)]
    links = [{"source": u, "target": v, "value": w} for u, v, w in EDGES]
    return json.dumps({"directed": True, "nodes": nodes, "links": links}).encode()


def labelled_matrix():
    cells = sparse.coo_array((WEIGHTS, (SOURCES, TARGETS)), shape=(VERTICES,) * 2).toarray()
    rows = [["", *range(VERTICES)], *([label, *row] for label, row in enumerate(cells))]
    return "".join(",".join(map(str, row)) + "\n" for row in rows).encode()


def npz(kind="csr", matrix=None):
    if matrix is None:
        matrix = sparse.coo_array((WEIGHTS, (SOURCES, TARGETS)), shape=(VERTICES,) * 2)
    file = io.BytesIO()
    sparse.save_npz(file, matrix.asformat(kind))
    return file.getvalue()


def npz_that_claims(count):
    """A matrix whose array of values has a header for this many, and none of them."""
    archive, claim = zipfile.ZipFile(io.BytesIO(npz())), io.BytesIO()
    header = {"descr": "<i8", "fortran_order": False, "shape": (count,)}
    np.lib.format.write_array_header_1_0(claim, header)
    members = {name: archive.read(name) for name in archive.namelist()}
    return zipped(members | {"data.npy": claim.getvalue()})


def text(template, first=0, head=""):
    return (
        head + "".join(template.format(*edge) + "\n" for edge in expected(True, first))
    ).encode()


def ligra():
    words = ["WeightedAdjacencyGraph", VERTICES, len(EDGES), *OFFSETS[:-1], *TARGETS, *WEIGHTS]
    return "".join(f"{word}\n" for word in words).encode()


def rutherford_boeing():
    matrix = sparse.csc_array((WEIGHTS, (SOURCES, TARGETS)), shape=(VERTICES,) * 2)
    lines = [
        f"{'An example':72}{'KEY':8}",
        "".join(f"{count:14}" for count in (3, 1, 1, 1)),
        f"{'rua':14}" + "".join(f"{count:14}" for count in (VERTICES, VERTICES, len(EDGES), 0)),
        f"{'(40I1)':16}{'(40I1)':16}(1P,8D9.3)",
        "".join(map(str, matrix.indptr + 1)),
        "".join(map(str, matrix.indices + 1)),
        "".join(f"{value:9.3E}".replace("E", "D") for value in matrix.data),
    ]
    return "".join(line + "\n" for line in lines).encode()


def document(start, node, between, edge, end):
    nodes = "".join(node.format(vertex + 1) for vertex in range(VERTICES))
    return text(edge, 1, start + nodes + between) + end.encode()


GRAPHML = document(
    '<graphml><key id="d" for="edge" attr.name="weight"/><graph edgedefault="directed">',
    '<node id="{}"/>',
    "\n",
    '<edge source="{}" target="{}"><data key="d">{}</data></edge>',
    "</graph></graphml>",
)
GEXF = document(
    '<gexf><graph defaultedgetype="directed"><nodes>',
    '<node id="{}"/>',
    "</nodes><edges>",
    '<edge source="{}" target="{}" weight="{}"/>',
    "</edges></graph></gexf>",
)
GML = document(
    "graph [ directed 1\n", "node [ id {} ]\n", "", "edge [ source {} target {} value {} ]", "]"
)
PAJEK = document("*Vertices 6\n", '{0} "{0}"\n', "*Arcs\n", "{} {} {}", "")

MATRIX_HEAD = "%%MatrixMarket matrix coordinate integer general\n% remark\n6 6 7\n"

FILES = {
    # case: (format, content, whether it has weights, its first id)
    "bcsr": ("subway", subway(False), False, 0),
    "bwcsr": ("subway", subway(True), True, 0),
    "egr": ("ecl", ecl(False), False, 0),
    "weighted-egr": ("ecl", ecl(True), True, 0),
    "gunrock": ("gunrock", gunrock(), True, 0),
    "galois-1": ("galois", galois(), True, 0),
    "galois-1-bare": ("galois", galois(values=None), False, 0),
    "galois-1-real": ("galois", galois(values="<f4"), True, 0),
    "galois-1-double": ("galois", galois(values="<f8"), True, 0),
    "galois-2": ("galois", galois(2, padding=0), True, 0),
    "galois-2-padded": ("galois", galois(2, "<i8", padding=8), True, 0),
    "sg": ("gap", gap(False), False, 0),
    "wsg": ("gap", gap(True), True, 0),
    **{f"npz-{kind}": ("npz", npz(kind), True, 0) for kind in ("csr", "csc", "coo", "dia")},
    "edges": ("edges", text("{} {} {}"), True, 0),
    "csv": ("edges", text("{},{},{}", 1, "source,target,weight\n"), True, 1),
    "colons": ("edges", text("{}::{}::{}"), True, 0),
    "labelled-matrix": ("edges", labelled_matrix(), True, 0),
    "parquet": ("parquet", parquet(src=SOURCES, dst=TARGETS, weight=WEIGHTS), True, 0),
    "arrow": ("arrow", feather(src=SOURCES, dst=TARGETS, weight=WEIGHTS), True, 0),
    "json": ("json", node_link(), True, 0),
    "matrix-market": ("matrix-market", text("{} {} {}", 1, MATRIX_HEAD), True, 1),
    "dimacs": ("dimacs", text("a {} {} {}", 1, "c remark\np sp 6 7\n"), True, 1),
    "ligra": ("ligra", ligra(), True, 0),
    "rutherford-boeing": ("rutherford-boeing", rutherford_boeing(), True, 1),
    "metis-of-gap": ("metis", b"6 7 1\n2 7 3 9 6 14\n4 300\n1 4\n5 6\n\n5 1\n", True, 1),
    "graphml": ("graphml", GRAPHML, True, 1),
    "gexf": ("gexf", GEXF, True, 1),
    "gml": ("gml", GML, True, 1),
    "pajek": ("pajek", PAJEK, True, 1),
    "zstandard": ("edges", zstandard.compress(text("{} {} {}")), True, 0),
    "adjacency": ("adjacency", b"0 1 2 5\n1 3\n2 0\n3 4\n4\n5 4\n", False, 0),
}
