"""Names the kinds of file that are not read, so that none passes for a list of edges."""

import re

from eegraph_tune.formats.source import Source

_EXPORT = "export its edges as CSV"
_KINDS = {
    rb"7z\xbc\xaf|Rar!\x1a|\x04\x22\x4d\x18": "a 7z, RAR or LZ4 archive; unpack it first",
    rb"\x93NUMPY": "a NumPy array; write it with tofile and pass --format pairs",
    rb"MATLAB \d|\x89HDF": "a MATLAB or HDF5 file; use the graph's Matrix Market form",
    rb"%PDF-": "a PDF document; save the edges as CSV",
    rb"version https://git-lfs": "a Git LFS pointer, not the file itself; run git lfs pull",
    rb"(?i)\s*<(!doctype html|html)": "a web page, not a graph; a download may have failed",
    rb"\s*<(\?xml|!--)": f"XML, but neither GraphML nor GEXF; {_EXPORT}",
    rb'\s*(\{\s*["}]|\[\s*(\{|\[|\]))': f"JSON, but not of nodes and links; {_EXPORT}",
    rb'(//.*\n|\s)*(strict\s+)?(di)?graph(\s+("[^"]*"|\w+))?\s*\{': f"Graphviz DOT; {_EXPORT}",
}


def refuse(source: Source) -> None:
    for signature, kind in _KINDS.items():
        if re.match(signature, source.head[:4096]):
            raise source.error(f"this is {kind}")
