"""Programs that are shell scripts, since those start quickly, and a worker with no process."""

import json
import subprocess
import time

from eegraph_tune.engines.base import DeviceInfo, Engine, Resource
from eegraph_tune.engines.combined import Combined
from eegraph_tune.engines.program.reading import read_program
from eegraph_tune.measure.bench import Bench, Link

TIME = "[time]\npattern = 'took (\\S+) ms'\nunit = 'ms'\n"


def describe(folder, script, arguments=("{graph}",), rest="", format="edges", time_limit=60):
    """The program file of a script. `rest` is more TOML."""
    (folder / "script.sh").write_text(script)
    command = json.dumps(["sh", "script.sh", *arguments])
    path = folder / "program.toml"
    head = f"version = 1\ncommand = {command}\nformat = '{format}'\ntime_limit = {time_limit}\n"
    path.write_text(head + rest)
    return path


def program(*arguments, **options):
    return read_program(describe(*arguments, **options))


class Nameplate(Engine):
    """An engine that can only name its device."""

    def __init__(self, options):
        self.device = DeviceInfo(options.backend, "stand-in", "1.0", ("device",), {})

    def info(self):
        return self.device

    def kernel_hash(self, algorithm=None):
        return "kernels"

    start = needs = placement = place = None


class WorkerHere(Resource):
    """A worker with no process of its own."""

    pid, pids = None, ()

    def __init__(self, options):
        self.bench = Bench(Link())
        self.bench.open(Nameplate, options)

    def call(self, method, *arguments):
        return None if method is Bench.start else method(self.bench, *arguments)

    def post(self, method, *arguments):
        pass

    def share(self, key, graph):
        self.bench.graphs[key] = graph

    def admit(self, guests, opener):
        self.bench.engine = Combined(guests)

    def close(self):
        self.bench.engine.close()


def eventually(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return found


def has_ended(pid):
    """A process that nobody has reaped has ended too."""
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True)
    return state.stdout.strip()[:1] in ("", "Z")
