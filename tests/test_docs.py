"""Runs the examples in README.md and docs/, a page at a time, in order, on the CPU backend.

An example is a `python`, `sh` or `console` block, or an indented `eegraph-tune` command. A small
graph stands in for each graph file that a page names, and its profile for each JSON file. To keep
this quick, generated graphs and the shipped corpus are shrunk, and every search has a short budget.
"""

import importlib
import os
import re
import shlex
import shutil
import subprocess
import sys
import textwrap
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import pytest
import typer.main

import eegraph_tune
from cli.invoking import invoke
from eegraph_tune import formats
from eegraph_tune.choose import corpus as records
from eegraph_tune.choose.budget import Budget
from eegraph_tune.cli.commands import app
from eegraph_tune.engines.cuda import probe

ROOT = Path(__file__).parents[1]

NOT_RUN = (
    "make ",
    "pip ",
    "git ",
    "cd ",
    "python3 -m venv ",
    ". .venv/",
    "pytest",
    "compute-sanitizer ",
    "python benchmarks/",
    "python -m eegraph_tune.choose.recording ",
    "mv new.jsonl.gz ",
    "dask ",
)
"""Commands that install, test, benchmark, record a GPU's corpus or start a cluster."""

RUN = ("eegraph-tune ", "python examples/", "eval ", "echo ", "cat ", "head ", ". ")
"""Any other command fails, so that no example reaches beyond its folder unnoticed."""

ONLY_PARSED = re.compile(
    r"--(scheduler|device|managed|memory|corpus)|(?<!configs )--backend cuda|cupy|on_device=True"
)
"""An `eegraph-tune` command or a Python example that needs a GPU, its corpus or a cluster."""

EXCERPTS = {"extending.md": "eegraph_tune.engines.cpu.algorithms.sswp"}
"""Pages whose Python is part of a module, and runs among that module's names."""

SCALE, BUDGET_SECONDS = 7, 0.4
FAMILIES = ("4elt", "Enron", "dblp", "mdual")
"""The last is set aside."""

_FENCED = r"^(?P<indent> *)```(?P<language>\w*)\n(?P<code>(?s:.*?))^(?P=indent)```"
_INDENTED = r"^ {4,}(?P<command>eegraph-tune (?:.*\\\n)*.*)"
_FILE = re.compile(
    r"(?<![\w./*-])(?<!--output )\w[\w/*.-]*?"
    r"\.(?:bin|txt|el|mtx|gr|graph|csv|tsv|json)(?:\.gz|\.xz|\.bz2)?(?![\w.])"
)


class Example(NamedTuple):
    line: int
    language: str
    code: str


def examples(text):
    for found in re.finditer(f"{_FENCED}|{_INDENTED}", text, re.MULTILINE):
        line = text.count("\n", 0, found.start()) + 1
        code = textwrap.dedent(found["code"] or "")
        if found["command"]:
            yield Example(line, "sh", found["command"])
        elif found["language"] == "console":
            yield Example(line, "sh", "\n".join(re.findall(r"(?m)^\$ ((?:.*\\\n)*.*)", code)))
        elif found["language"] in ("python", "sh"):
            yield Example(line, found["language"], code)


MANUAL = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
PAGES = [page for page in MANUAL if any(examples(page.read_text()))]


@pytest.fixture(scope="module")
def stock(tmp_path_factory):
    """A folder with the stand-in graph, its profile, and the store that all pages share."""
    folder = tmp_path_factory.mktemp("stock")
    begin, absent = Budget.__init__, probe.Probe(0, None, "the examples run on the CPU")

    def briefly(budget, seconds=None):
        begin(budget, BUDGET_SECONDS if seconds is None else min(seconds, BUDGET_SECONDS))

    def few_cases(path, read=records.read):
        corpus = read(path)
        if path.parent != records.shipped_paths("cuda")[0].parent:
            return corpus
        kept = {
            key: case
            for key, case in corpus.cases.items()
            if case.family in FAMILIES and case.algorithm == "bfs"
        }
        return replace(corpus, cases=kept)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Budget, "__init__", briefly)
        patch.setattr(records, "read", few_cases)
        patch.setattr(probe, "probe", lambda: absent)
        patch.setenv("CUDA_VISIBLE_DEVICES", "")
        patch.setenv("EEGRAPH_TUNE_HOME", str(folder / "home"))
        patch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
        generate = f"generate urand --scale {SCALE} --random-weights 1".split()
        app([*generate, str(folder / "graph.bin")], standalone_mode=False)
        eegraph_tune.recommend(folder / "graph.bin", validate=True).save(folder / "profile.json")
        yield folder


def lay_out(code, stock):
    """Make stand-ins for the files that an example names, unless an earlier one wrote them."""
    for name in _FILE.findall(code):
        for path in {Path(name.replace("*", stem)) for stem in ("one", "two")}:
            if path.exists() or ".." in path.parts:
                continue
            path.parent.mkdir(parents=True, exist_ok=True)
            if path.suffix == ".json":
                shutil.copy(stock / "profile.json", path)
            else:
                formats.save(formats.load(stock / "graph.bin").graph, path)


def parse(arguments):
    group = typer.main.get_command(app)
    if not {"--help", "--version"} & set(arguments):
        group.commands[arguments[0]].make_context(arguments[0], arguments[1:])


def run_shell(code, capsys):
    """Plain commands run in this process. From the first that needs a shell, all run in one."""
    script = []
    for line in code.replace("\\\n", " ").splitlines():
        command = re.sub(r"\s+#.*|^#.*|\.venv/bin/(?!activate)", "", line).strip()
        bare = re.sub(r"^(\w+=\S* +)+", "", command)
        if not bare or f"{bare} ".startswith(NOT_RUN):
            continue
        assert bare.startswith(RUN), f"neither RUN nor NOT_RUN lists the command {command!r}"
        ours = bare.startswith("eegraph-tune ")
        if ONLY_PARSED.search(bare):
            assert ours, f"{command!r} needs a GPU or a cluster, and cannot be parsed"
            parse(shlex.split(re.split(r" [|>&]", bare)[0])[1:])
            continue
        command = re.sub(r"--scale \d+", f"--scale {SCALE}", command)
        if script or not command.startswith("eegraph-tune ") or re.search(r"[|<>$;&]", command):
            script.append(command)
            continue
        words = shlex.split(command)[1:]
        expanded = (sorted(Path().glob(word)) if "*" in word else [word] for word in words)
        ended = invoke(capsys, *(word for matches in expanded for word in matches))
        assert ended.status == 0, f"{command}\n{ended.err}"
    if script:
        shell = ["bash", "-euo", "pipefail", "-c", "\n".join(script)]
        done = subprocess.run(shell, capture_output=True, text=True, input="", timeout=120)
        assert done.returncode == 0, f"{script}\n{done.stderr}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_the_examples_run(page, stock, tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("EEGRAPH_TUNE_HOME", str(stock / "home"))
    monkeypatch.chdir(shutil.copytree(ROOT / "examples", tmp_path / "work" / "examples").parent)
    names = {"__name__": "__main__"}
    if page.name in EXCERPTS:
        names = dict(vars(importlib.import_module(EXCERPTS[page.name])))
    for line, language, code in examples(page.read_text()):
        try:
            lay_out(code, stock)
            if language == "sh":
                run_shell(code, capsys)
                continue
            compiled = compile("\n" * line + code, page, "exec")
            if not ONLY_PARSED.search(code):
                exec(compiled, names)
        except Exception as error:
            error.add_note(f"in the example at {page.relative_to(ROOT)}:{line}")
            raise


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", re.sub(_FENCED, "", page.read_text(), flags=re.M))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_link_leads_somewhere():
    broken = []
    for page in (*MANUAL, ROOT / "models" / "README.md"):
        for link in re.findall(r"\]\((?!https:)([^)\s]+)\)", page.read_text()):
            name, _, anchor = link.partition("#")
            target = page.parent / name if name else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.relative_to(ROOT)}: {link}")
    assert not broken, "\n".join(broken)


def test_every_kind_of_example_is_found():
    text = (
        "```python\nx = 1\n```\n\n    eegraph-tune doctor\n\n```text\n    eegraph-tune no\n```\n"
        "  ```sh\n  echo a\n  ```\n```console\n$ echo b\nb\n```\n"
    )
    found = [(language, code.strip()) for _, language, code in examples(text)]
    assert found == [
        ("python", "x = 1"),
        *(("sh", c) for c in ("eegraph-tune doctor", "echo a", "echo b")),
    ]
    assert ROOT / "docs/reference/python.md" in PAGES


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("eegraph-tune info absent.bin", "absent.bin"),
        ("eegraph-tune info absent.bin | cat", "absent.bin"),
        ("eegraph-tune recommend graph.bin --backend cuda --no-such-option", "no-such-option"),
        ("true", "neither RUN nor NOT_RUN"),
    ],
)
def test_a_broken_example_fails(command, message, stock, capsys):
    with pytest.raises(Exception, match=message):
        run_shell(command, capsys)
