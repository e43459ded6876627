"""A digest of what source code does. Comments, layout, imports, types and names do not count."""

import ast
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

import xxhash

from eegraph_tune.support import cache, host

_CUDA_NOISE = re.compile(r"//.*|^#(?:include|pragma once).*", re.MULTILINE)
_CUDA_TOKEN = re.compile(r'"[^"\n]*"|[\w.]*\d\.\w*|\w+|\S')
_CUDA_OWN_WORD = re.compile(
    r"(?!__|atomic|(?:fabs|sqrtf?|min|max|float|double|int|short|char|bool|unsigned|long|volatile|"
    r"const|constexpr|true|false|if|else|for|while|break|continue|return|[xyzw])$)[A-Za-z_]\w*"
)
_WORDING = ("annotation", "returns", "type_comment", "type_params", "kind", "ctx")
_NAMING = ("id", "arg", "name")


def work_digest(cuda: Iterable[str], python: Iterable[Path]) -> str:
    """Of these CUDA texts and Python files. Each name counts only by where it first appears.

    Parsing takes a tenth of a second, so the result is kept under a digest of the plain text.
    """
    kernels, modules = "\n".join(cuda), [path.read_bytes() for path in python]
    texts = b"\0".join([Path(__file__).read_bytes(), kernels.encode(), *modules])
    kept = host.cache_folder() / "digests" / xxhash.xxh3_64_hexdigest(texts)
    if not (digest := cache.read(kept)):
        words = list(_cuda_words(kernels))
        for module in modules:
            words += _python_words(ast.parse(module), {})
        cache.write(kept, digest := xxhash.xxh3_64_hexdigest(" ".join(words).encode()).encode())
    return digest.decode()


def _cuda_words(text: str) -> Iterator[str]:
    names: dict[str, int] = {}
    for token in _CUDA_TOKEN.findall(_CUDA_NOISE.sub("", text)):
        own = token in names or _CUDA_OWN_WORD.fullmatch(token)
        yield f"${names.setdefault(token, len(names))}" if own else token


def _python_words(node: object, names: dict[str, int]) -> Iterator[str]:
    prose = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    if prose or isinstance(node, ast.Import | ast.ImportFrom):
        return
    if isinstance(node, list):
        yield "["
        for part in node:
            yield from _python_words(part, names)
        yield "]"
    elif isinstance(node, ast.Raise):  # the words of an error are no work
        yield "Raise"
    elif isinstance(node, ast.AST):
        yield type(node).__name__
        for field, value in ast.iter_fields(node):
            if field in _NAMING and value and value not in ("min", "max", "any", "all"):
                yield f"${names.setdefault(value, len(names))}"
            elif field not in _WORDING:
                yield from _python_words(value, names)
    else:
        yield repr(node)
