import subprocess
import sys

PARENT = """
import time
from joblib import delayed
from eegraph_tune.support.processes import in_processes
for _ in in_processes(2, [delayed(time.sleep)(seconds) for seconds in (0, 60)]):
    print(flush=True)
"""


def test_the_workers_let_go_of_the_pipes_when_the_parent_is_killed():
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", PARENT], **pipes) as parent:
        assert parent.stdout.readline() == b"\n"
        parent.kill()
        assert parent.communicate(timeout=30)[0] == b""
