import inspect
import pkgutil
import subprocess
import sys

import typer.main

import eegraph_tune
from eegraph_tune.api.graphs import KEYWORDS
from eegraph_tune.cli.commands import app
from eegraph_tune.support import host

SCRIPT = """
import asyncio
import networkx as nx
import eegraph_tune

def serve():
    grid = nx.grid_2d_graph(4, 4)
    profile = eegraph_tune.recommend(
        grid, algorithms="bfs", sources=[(1, 1)], search="optuna", budget=0.5, backend="cpu"
    )
    assert profile.to_dict()["workload"]["sources"] == [5]
    return eegraph_tune.prepare(grid, "bfs", profile=profile)

async def cell():
    with await asyncio.to_thread(serve) as graph:
        assert graph.query((0, 0)).value_of((3, 3)) == 6
    assert eegraph_tune.run([(0, 1)], "bfs", source=0, backend="cpu").value_of(1) == 1

asyncio.run(cell())
"""


def test_importing_the_package_imports_no_library():
    code = "import sys, eegraph_tune; assert not {'numpy', 'typer', 'rich'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_a_script_with_no_main_guard_threads_and_an_event_loop_prints_nothing(tmp_path):
    (script := tmp_path / "script.py").write_text(SCRIPT)
    done = subprocess.run([sys.executable, script], capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")


def test_every_public_name_is_listed_and_documented():
    assert set(eegraph_tune.__all__) <= set(dir(eegraph_tune))
    assert not hasattr(eegraph_tune, "optimise")
    for name in eegraph_tune.__all__:
        thing = getattr(eegraph_tune, name)
        members = [getattr(thing, key) for key in vars(thing) if not key.startswith("_")]
        assert all(inspect.getdoc(each) for each in (thing, *members)), name


def test_no_module_can_hide_a_public_name():
    modules = {module.name for module in pkgutil.iter_modules(eegraph_tune.__path__)}
    assert not modules & set(eegraph_tune.__all__)


def test_recommend_takes_the_options_of_its_command():
    keywords = {
        *inspect.signature(eegraph_tune.recommend).parameters,
        *(one.name for one in KEYWORDS),
    }
    flags = {one.name for one in typer.main.get_command(app).commands["recommend"].params}
    command_only = {"output", "as_json", "program", "max_error", "source_file", "verbose"}
    assert flags - keywords == command_only


def test_a_path_object_on_the_import_path_does_not_stop_a_child(monkeypatch, tmp_path):
    monkeypatch.setattr(sys, "path", ["/first", tmp_path, "/last"])
    assert host.child_environment()["PYTHONPATH"] == "/first:/last"
