"""A folder of parts is one table."""

import gzip

import pytest

from eegraph_tune import formats
from eegraph_tune.errors import InputError
from formats.samples import arcs, parquet

LOG = "_delta_log/{:020}.json"
DELTA = {
    "0.pq": parquet(src=[1], dst=[9]),
    "new 1.pq": parquet(src=[1, 2], dst=[2, 3]),
    "never committed.pq": parquet(src=[1], dst=[8]),
    LOG.format(0): '{"add":{"path":"0.pq"}}\n',
    LOG.format(1): '{"remove":{"path":"0.pq"}}\n{"add":{"path":"new%201.pq"}}\n',
}


@pytest.fixture
def folder(tmp_path):
    def folder(files, **options):
        for name, content in files.items():
            (path := tmp_path / "edges" / name).parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        return formats.load(tmp_path / "edges", formats.ReadOptions(**options))

    return folder


@pytest.mark.parametrize(
    "files",
    [
        {"a.csv": "dst,src\n2,1", "b.csv": "dst,src\r\n3,2\r\n", "c.csv": "dst,src\n"},
        {"part-0": "1 2\n", "part-1": "", "part-2": "2 3\n", ".part-0.crc": b"\0", "_SUCCESS": ""},
        {"0.csv": "src,dst\n1,2\n", "1.csv": "2,3\n"},
        {"source=web/0.csv": "src,dst\n1,2\n", "source=app/0.csv": "src,dst\n2,3\n"},
        {"p0.csv.gz": gzip.compress(b"1,2\n2,3\n"), "p1.csv.gz": gzip.compress(b"")},
        {"y=1/0.parquet": parquet(src=[1], dst=[2]), "y=2/0.parquet": parquet(dst=[3], src=[2])},
        {"p0/chunk": parquet(src=[1], dst=[2]), "p1/chunk": parquet(src=[2], dst=[3])},
        DELTA,
    ],
    ids=lambda files: next(iter(files)),
)
def test_parts_are_joined(folder, files):
    assert arcs(folder(files).graph) == [(1, 2), (2, 3)]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"_SUCCESS": ""}, "no parts"),
        ({"0.parquet": parquet(a=[1], b=[2]), "1.parquet": ""}, r"1\.parquet is empty"),
        (DELTA | {LOG.format(2): '{"add":{"path":"0.pq","deletionVector":{"a":1}}}'}, "Delta"),
        (DELTA | {LOG.format(3): "{}"}, "Delta"),
        ({"a/0.csv": "1,2\n", "b/0.csv": "2,3\n"}, "neither one header"),
        ({"src=1/0.csv": "dst,day\n2,9\n"}, "partitioned by 'src'"),
        ({"weight=1/0.pq": parquet(src=[1], dst=[2])}, "partitioned by 'weight'"),
        ({"edges.csv": "src,dst\n1,2\n", "nodes.csv": "id,age\n1,30\n"}, "not the CSV or Parquet"),
        ({"0.csv": "src,dst\n1,2\n", "1.csv": "dst,src\n3,2\n"}, r"1\.csv, line 1: its header"),
        ({"0.csv": "src,dst\n1,2\n2,3\n", "1.csv": "src,dst\n2,3\n3\n"}, r"1\.csv, line 3: '3'"),
        ({"0.pq": parquet(a=[1], b=[2]), "1.pq": parquet(a=[1], c=[2])}, r"1\.pq: its columns"),
        ({"0.pq": parquet(a=[1], b=[2]), "1.csv": "1,2\n"}, r"'1\.csv' is edges"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_folder_that_is_not_one_table_is_refused(folder, files, message):
    with pytest.raises(InputError, match=message):
        folder(files)


def test_no_part_can_be_written_over(folder):
    loaded = folder({"0.csv": "1,2\n", "1.csv": "2,3\n"})
    with pytest.raises(InputError):
        formats.save(loaded.graph, loaded.inputs[1], inputs=loaded.inputs)
    assert loaded.inputs[1].read_text() == "2,3\n"
