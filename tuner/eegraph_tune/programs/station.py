"""The device on which a program runs."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from eegraph_tune.engines import open_engine
from eegraph_tune.engines.base import EngineOptions
from eegraph_tune.measure.energy.meter import Meter
from eegraph_tune.measure.lab import Lab, Ledger, open_lab


class _MeterWithoutWorker(Meter):
    def card_is_shared(self) -> bool:
        """It is asked between runs, when no process of ours is on the card."""
        return bool(self.card and self.card.processes())


@contextmanager
def open_station(options: EngineOptions, ledger: Ledger, fresh: bool, digest: str) -> Iterator[Lab]:
    """A lab whose measurements are of the program with this `digest`, not of our kernels.

    Its worker only names the device. A context left open would take memory and draw power.
    """
    with (
        open_lab(open_engine, options, ledger, fresh) as lab,
        _MeterWithoutWorker(lab.device) as meter,
    ):
        lab.worker.close()
        lab.meter, lab.rig = meter, replace(lab.rig, kernel_hash=digest)
        yield lab


def environment(options: EngineOptions) -> dict[str, str]:
    """Ours, except that the only GPU to be seen is the one that is held and metered."""
    if options.backend != "cuda":
        return dict(os.environ)
    return os.environ | {"CUDA_VISIBLE_DEVICES": visible_name(options.device)}


def visible_name(device: int) -> str:
    """What CUDA_VISIBLE_DEVICES calls the GPU that this process knows by this number."""
    listed = os.environ.get("CUDA_VISIBLE_DEVICES")
    return listed.split(",")[device].strip() if listed else str(device)
