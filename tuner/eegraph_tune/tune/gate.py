"""`--max-error`: fails a job whose prediction chose too badly."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from eegraph_tune.errors import ErrorTooLarge, InputError
from eegraph_tune.profiles.profile import Profile
from eegraph_tune.tune.request import Request


@dataclass(frozen=True)
class Gate:
    limit: float

    @staticmethod
    def of(limit: float, request: Request) -> "Gate":
        if not 0 <= limit < math.inf:
            raise InputError("--max-error must be 0 or more; 0.1 is 10%")
        if not request.validate_all:
            raise InputError("--max-error needs --validate-all, which alone races every candidate")
        return Gate(limit)

    def enforce(self, profile: Profile, note: Callable[[str], None]) -> None:
        """Raises ErrorTooLarge, naming every algorithm that fails."""
        faults = []
        for entry in profile["recommendations"]:
            found, name = entry["validation"], entry["algorithm"]
            if found is None or found["selection_error"] is None:
                faults.append(f"the prediction for {name} has no figure on the full graph")
            elif found["selection_error"] > self.limit:
                faults.append(f"the selection error for {name} is {found['selection_error']:.1%}")
            elif found["scope"] != "all":
                note(f"the race for {name} was cut short, so --max-error saw only a lower bound")
        doubt = "other processes were busy, so that may be noise; repeat it on a quiet machine"
        busy = profile["device"]["shared"]
        if faults:
            verdict = f"--max-error allows {100 * self.limit:g}%, but {' and '.join(faults)}"
            raise ErrorTooLarge(f"{verdict}; {doubt}" if busy else verdict)
        if busy:
            note(f"--max-error passed, but {doubt}")
