"""Streams XML through Expat, within limits. No entity is expanded, and nothing is fetched."""

import re
from collections.abc import Callable
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from eegraph_tune.formats.source import Source, decode, shown
from eegraph_tune.formats.text.fields import BadLine
from eegraph_tune.support import progress

MAX_DEPTH = 100
MAX_TOKEN = 16 << 20
"""Bytes in one tag or comment, and characters in one value."""

_BLOCK = 1 << 20
_VALUES = ("data", "default")
"""The elements whose text is read. Any elements in them, such as yEd's drawings, are not."""
_OPAQUE = ("", *_VALUES)
_ROOT = re.compile(
    rb"(?:\s|<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^\[>]*(?:\[.*?\]\s*)?>)*+<(?:[\w.-]+:)?(\w+)", re.DOTALL
)
_ENTITY = re.compile(rb"&(?!#|(?:amp|lt|gt|quot|apos);)[^\s&;<]+;")


def root(source: Source) -> bytes | None:
    """The name of the outermost element, if this is XML."""
    found = _ROOT.match(source.head)
    return found[1] if found else None


def parse(source: Source, take: Callable[[Element, list[Element]], None]) -> None:
    """Hand over each element as it ends, with the `graph` elements around it.

    Only `_VALUES` are left as its children. `take` refuses the document by raising BadLine.
    """
    parser = expat.ParserCreate("utf-8")  # which it became when it was opened, whatever it declares
    tree, has_outer_dtd = TreeBuilder(), False
    parents, graphs = [tree.start("document", {})], []

    def on_doctype(_: str, system: str | None, public: str | None, has_subset: bool) -> None:
        nonlocal has_outer_dtd
        if has_subset:
            raise BadLine("it declares XML entities or a DTD of its own, which are never applied")
        has_outer_dtd = system is not None

    def on_start(tag: str, attributes: dict[str, str]) -> None:
        if len(parents) > MAX_DEPTH:
            raise BadLine(f"its elements are nested more than {MAX_DEPTH} deep")
        name = "" if parents[-1].tag in _OPAQUE else tag.rpartition(":")[2]
        parents.append(element := tree.start(name, attributes))
        if name == "graph":
            graphs.append(element)

    def on_end(_: str) -> None:
        element = tree.end(name := parents.pop().tag)
        if name == "graph":
            graphs.pop()
        if name not in _VALUES:
            del parents[-1][-1]
            take(element, graphs)
        elif len(element.text or "") > MAX_TOKEN:
            raise BadLine(f"a value is longer than {MAX_TOKEN >> 20} MiB")

    parser.StartDoctypeDeclHandler, parser.CharacterDataHandler = on_doctype, tree.data
    parser.StartElementHandler, parser.EndElementHandler = on_start, on_end
    parser.buffer_text = True
    try:
        with progress.step("Reading", source.size) as advance:
            for at in range(0, source.size, _BLOCK):
                parser.Parse(block := source.bytes_at(at, _BLOCK))
                if at + len(block) - parser.CurrentByteIndex > MAX_TOKEN:
                    raise BadLine(f"a tag or comment is longer than {MAX_TOKEN >> 20} MiB")
                advance(len(block))
        parser.Parse(b"", True)
    except BadLine as fault:
        raise source.error(str(fault), parser.CurrentLineNumber) from None
    except (expat.ExpatError, LookupError, ValueError) as error:
        cause = f"the XML is damaged or cut short ({str(error).partition(': line')[0]})"
        raise source.error(cause, parser.CurrentLineNumber) from None
    # Expat drops an unknown entity in silence if a DTD, which it never reads, might define it.
    if has_outer_dtd and (found := _ENTITY.search(source.array("u1", source.size).data)):
        cause = f"it uses {shown(decode(bytes(found[0])))}, and entities are not expanded"
        raise source.error(cause, source.line_at(found.start()))
