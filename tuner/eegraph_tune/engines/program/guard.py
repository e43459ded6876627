"""A small process that ends the user's program if the tuner is killed before it can.

Each line of its input is the process group now running, or 0 for none. Its arguments are temporary
folders to remove at the end. It is run as a script, and imports nothing of the package.
"""

import os
import shutil
import signal
import subprocess
import sys
from contextlib import suppress

_MPS_CONTROL, _MPS_SECONDS = "nvidia-cuda-mps-control", 30


def end_group(group: int) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(group, 0)  # most often nothing is left of it
        try:
            _stop_gpu_work(group)
        finally:
            os.killpg(group, signal.SIGKILL)


def _stop_gpu_work(group: int) -> None:
    """Under NVIDIA's MPS, a client that is killed in mid-kernel can harm all the others.

    The control daemon, where one runs, ends a client's work safely.
    """
    for server in _ask_mps("get_server_list"):
        for client in _ask_mps(f"get_client_list {server}"):
            with suppress(OSError):
                if client and os.getpgid(client) == group:
                    _ask_mps(f"terminate_client {server} {client}")


def _ask_mps(command: str) -> list[int]:
    """The process ids that the daemon prints, or none where there is no daemon."""
    with suppress(OSError, subprocess.SubprocessError):
        reply = subprocess.check_output(
            [_MPS_CONTROL],
            input=f"{command}\n".encode(),
            stderr=subprocess.DEVNULL,
            timeout=_MPS_SECONDS,
        )
        return [int(word) for word in reply.split() if word.isdigit()]
    return []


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
