import os
import subprocess
import sys
from importlib import import_module

from cli.invoking import invoke
from eegraph_tune import __version__
from eegraph_tune.engines.cuda import probe
from eegraph_tune.support.progress_bars import ProgressBars

COMMAND = [sys.executable, "-m", "eegraph_tune"]


def test_version(capsys):
    assert invoke(capsys, "--version") == (0, f"eegraph-tune {__version__}\n", "")


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", *COMMAND[1:], "recommend", "--help"]
    ended = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.split("|")[-1].strip() for line in ended.stderr.splitlines()}
    assert "--objective" in ended.stdout
    assert "typer" in imported
    assert not imported & {"numpy", "numba", "scipy", "cupy", "pynvml"}


def test_help_marks_what_is_required_plainly(capsys):
    shown = invoke(capsys, "run", "--help").out
    assert "[required]" in shown and "\\[" not in shown


def test_a_closed_pipe_ends_a_command_quietly():
    reader, writer = os.pipe()
    os.close(reader)
    command = [*COMMAND, "configs", "--backend", "cpu"]
    ended = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE, text=True)
    os.close(writer)
    assert (ended.returncode, ended.stderr) == (1, "")


def test_closed_streams_give_no_traceback_and_no_note_among_the_results(capsys, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", None)
        ended = invoke(capsys, "configs", "--backend", "cpu")
        sys.stdout.close()
    assert ended == (1, "", "Error: cannot write to standard output: it is closed\n")
    with monkeypatch.context() as patch:
        patch.setattr(sys, "stderr", None)
        ended = invoke(capsys, "history")
        sys.stderr.close()
    assert ended == (0, "", "")


def test_ctrl_c_says_that_the_run_can_be_resumed(capsys, monkeypatch, tmp_path):
    def interrupted(*_, **__):
        raise KeyboardInterrupt

    monkeypatch.setattr(import_module("eegraph_tune.tune.pipeline"), "recommend", interrupted)
    (tmp_path / "g.txt").write_text("1 2\n")
    ended = invoke(capsys, "recommend", tmp_path / "g.txt", "--backend", "cpu")
    assert (ended.status, "resumes" in ended.err) == (130, True)


def test_a_warning_of_heavy_work_comes_before_the_trials(capsys, monkeypatch, tmp_path):
    def interrupted(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(import_module("eegraph_tune.algorithms.friends"), "_MANY_WEDGES", 1)
    monkeypatch.setattr(import_module("eegraph_tune.tune.samples"), "draw", interrupted)
    (tmp_path / "g.txt").write_text("1 2\n1 3\n")
    tuning = "--algorithm", "friends", "--backend", "cpu"
    ended = invoke(capsys, "recommend", tmp_path / "g.txt", *tuning)
    assert (ended.status, "67% pass through vertex 1" in ended.err) == (130, True)


def test_asking_for_a_gpu_that_is_absent_is_refused_before_reading(capsys, monkeypatch):
    monkeypatch.setattr(probe, "probe", lambda: probe.Probe(0, None, "no driver"))
    ended = invoke(capsys, "recommend", "unread.txt", "--backend", "cuda")
    assert ended == (2, "", "Error: the cuda backend cannot run: no driver\n")


def test_progress_on_a_terminal_shows_names_as_they_are(capsys, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    monkeypatch.setenv("TERM", "xterm")
    with ProgressBars().step("Reading [/bold].txt", 2) as advance:
        advance(1)
    out, err = capsys.readouterr()
    assert (out, "Reading [/bold].txt" in err) == ("", True)


def test_ctrl_c_during_the_first_imports_prints_no_traceback():
    script = """
import signal, sys
class Interrupting:
    def find_spec(self, name, *_):
        if name == "typer":
            signal.raise_signal(signal.SIGINT)
signal.signal(signal.SIGINT, signal.default_int_handler)
sys.meta_path.insert(0, Interrupting())
from eegraph_tune.cli import main
main()
"""
    ended = subprocess.run([sys.executable, "-c", script, "doctor"], capture_output=True, text=True)
    assert (ended.returncode, ended.stderr) == (130, "")
