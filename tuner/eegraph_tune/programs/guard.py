"""A small process that ends the user's program if the tuner is killed before it can.

Each line of its input is the process group now running, or 0 for none. Its arguments are temporary
folders to remove at the end. It is run as a script, and imports nothing of the package.
"""

import os
import shutil
import signal
import sys
from contextlib import suppress


def end_group(group: int) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(group, signal.SIGKILL)


def main() -> None:
    group = 0
    for line in sys.stdin:
        group = int(line)
    if group:
        end_group(group)
    for folder in sys.argv[1:]:
        shutil.rmtree(folder, ignore_errors=True)


if __name__ == "__main__":
    main()
