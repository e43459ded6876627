"""One run of a real process: its output, its failures, and that nothing of it is left."""

import os
import signal
import subprocess
import sys
import time
import tracemalloc

import pytest

from eegraph_tune.engines.program.launcher import Launcher, Output
from eegraph_tune.errors import CutOff, OutOfTime, TuneError
from engines.program.stand_ins import TIME, describe, eventually, has_ended, program

FAMILY = "trap '' TERM INT HUP; sleep 600 & echo $$ $! > new; mv new pids\n"


def run(folder, script, limit=None, **options):
    read = program(folder, script, **options)
    with Launcher(read, os.environ) as launcher:
        return launcher.run(read.arguments(read.settings[0], "graph", ""), limit or read.time_limit)


def assert_family_ends(folder):
    pids = (folder / "pids").read_text().split()
    assert len(pids) == 2
    eventually(lambda: all(map(has_ended, pids)))


@pytest.mark.parametrize(
    "script",
    [
        "echo took 1 ms; echo took 2 ms, took 2.5e1 ms; echo bye",
        "printf 'took 1 ms\\rtook 25 ms'",
        "printf '\\377\\ntook 25 ms\\n' >&2",
        "echo took 25 ms; echo took 1 ms >&2",
        "cat; echo took 25 ms; exec >&- 2>&-; sleep 0.1",
    ],
)
def test_the_last_match_is_the_time(tmp_path, script):
    assert run(tmp_path, script, rest=TIME).seconds == pytest.approx(0.025)


def test_a_number_that_comes_in_two_pieces_is_read_whole():
    output = Output([r"took (\d+)"])
    for chunk in (b"a\nto", b"ok 12", b"34\nb", b""):
        output.feed(chunk)
    assert list(output.found.values()) == ["1234"]


def test_without_a_pattern_the_time_is_the_processes(tmp_path):
    done = run(tmp_path, "sleep 0.05; echo took 1 ms")
    assert done.seconds == done.process_seconds >= 0.05


@pytest.mark.parametrize(
    ("script", "reason"),
    [
        ("echo took 1 ms; echo no memory >&2; exit 3", "^exited with status 3: no memory$"),
        ("printf 'a\\nb\\n\\nc\\033[2J\\nd'; exit 1", r"status 1: b \| c\\x1b\[2J \| d$"),
        ("kill -KILL $$", r"ended by a signal \(Killed"),
        ("echo done", "no line of its output matches `time.pattern`: done"),
        ("echo took 0.00 ms", "'0.00', which is not a time above 0"),
        ("echo took nan ms", "not a time above 0"),
        ("echo took some ms", "not a time above 0"),
    ],
)
def test_a_failure_has_its_reason_and_last_words(tmp_path, script, reason):
    with pytest.raises(TuneError, match=reason):
        run(tmp_path, script, rest=TIME)


def test_a_script_with_no_interpreter_is_not_given_to_a_shell(tmp_path):
    read = program(tmp_path, "touch ran")
    (tmp_path / "script.sh").chmod(0o755)
    with Launcher(read, os.environ) as launcher, pytest.raises(TuneError, match="be started"):
        launcher.run(["./script.sh"], 60)
    assert not (tmp_path / "ran").exists()


def test_a_flood_of_output_takes_little_memory(tmp_path):
    tracemalloc.start()
    try:
        done = run(tmp_path, "head -c 40000000 /dev/zero; echo; echo took 3 ms", rest=TIME)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert done.seconds == pytest.approx(0.003)
    assert peak < 4_000_000


def test_the_group_ends_at_the_time_limit(tmp_path):
    with pytest.raises(OutOfTime, match="time limit of 1 s: working"):
        run(tmp_path, f"echo working; {FAMILY}wait", time_limit=1)
    assert_family_ends(tmp_path)


def test_the_group_ends_when_the_program_exits(tmp_path):
    run(tmp_path, FAMILY)
    assert_family_ends(tmp_path)


def test_the_group_ends_when_the_run_is_cut_off(tmp_path):
    with pytest.raises(CutOff):
        run(tmp_path, FAMILY + "wait", 1)
    assert_family_ends(tmp_path)


TUNER = """
import os, pathlib, signal, sys
from eegraph_tune.engines.program.launcher import Launcher, scratch_folder
from eegraph_tune.engines.program.reading import read_program
signal.signal(signal.SIGINT, signal.default_int_handler)
with scratch_folder(), Launcher(read_program(pathlib.Path(sys.argv[1])), os.environ) as launcher:
    launcher.run(["sh", "script.sh"], 600)
"""


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_the_group_ends_with_the_tuner(tmp_path, ending):
    path = describe(tmp_path, FAMILY + "wait", time_limit=600)
    (scratch := tmp_path / "scratch").mkdir()
    with subprocess.Popen(
        [sys.executable, "-c", TUNER, path], env=os.environ | {"TMPDIR": str(scratch)}
    ) as tuner:
        eventually((tmp_path / "pids").exists)
        time.sleep(0.2)  # for it to tell the guard
        assert any(scratch.iterdir())
        tuner.send_signal(ending)
        assert tuner.wait() == -ending
    eventually(lambda: not any(scratch.iterdir()))
    assert_family_ends(tmp_path)


MPS_CONTROL = """#!/bin/sh
cd "$(dirname "$0")"
read command server client
case $command in
get_server_list) echo 77 ;;
get_client_list) echo $PPID; cat pids ;;
terminate_client) kill -0 $client && echo $server $client >> terminated; echo 0 ;;
esac
"""


def test_under_mps_only_the_programs_gpu_work_is_ended_before_it_is_killed(tmp_path, monkeypatch):
    (control := tmp_path / "nvidia-cuda-mps-control").write_text(MPS_CONTROL)
    control.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    with pytest.raises(CutOff):
        run(tmp_path, FAMILY + "wait", 1)
    assert_family_ends(tmp_path)
    ended = {f"77 {pid}" for pid in (tmp_path / "pids").read_text().split()}
    assert set((tmp_path / "terminated").read_text().splitlines()) == ended
