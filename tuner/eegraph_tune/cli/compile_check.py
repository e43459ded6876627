"""`doctor --compile`: compiles the CUDA modules afresh, which needs no GPU."""

import re
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import product

from eegraph_tune.engines.cuda import compiler
from eegraph_tune.engines.cuda.modules import every_module
from eegraph_tune.engines.cuda.probe import probe
from eegraph_tune.engines.cuda.sources import Module
from eegraph_tune.errors import InputError, TuneError
from eegraph_tune.support import host
from eegraph_tune.support.options import check_choice
from eegraph_tune.support.text import counted


def check_compiler(architectures: Sequence[str], types: str) -> None:
    """Print a line for each module as it finishes, and fail if any did."""
    capabilities, modules = _capabilities(architectures), modules_in(types)
    targets = [compiler.target_for(capability) for capability in capabilities]
    name = f"NVRTC {compiler.version()}"
    print(f"{name}: {counted(len(modules), 'module')} for {', '.join(targets)}", flush=True)
    jobs, failures = list(product(modules, capabilities)), 0
    width = max(len(_title(module)) for module in modules)
    pool = ThreadPoolExecutor(host.cores())  # NVRTC runs without the GIL
    try:
        for (module, capability), (failed, words) in zip(jobs, pool.map(_try, jobs), strict=True):
            print(f"  {_title(module):{width}}  sm_{capability}  {words}", flush=True)
            failures += failed
    finally:
        pool.shutdown(cancel_futures=True)
    if failures:
        raise TuneError(f"{failures} of {counted(len(jobs), 'compilation')} failed with {name}")


def modules_in(types: str) -> list[Module]:
    """All, or each file once: in its narrowest types or in its widest."""
    check_choice("--types", types, ("all", "narrow", "wide"))
    modules = every_module()
    if types == "all":
        return modules
    last_of_file = {one.file: one for one in (modules if types == "wide" else modules[::-1])}
    return [module for module in modules if last_of_file[module.file] == module]


def _capabilities(architectures: Sequence[str]) -> list[int]:
    wanted = []
    for name in architectures:
        if not (match := re.fullmatch(r"(?:sm_?)?([1-9][0-9]?)\.?([0-9])", name.lower())):
            raise InputError(f"{name!r} is no architecture; name one as in sm_86")
        wanted.append(int("".join(match.groups())))
    if not (found := wanted or probe().capabilities):
        raise InputError("there is no GPU to compile for; name one, as in --compile sm_86")
    return list(dict.fromkeys(found))


def _title(module: Module) -> str:
    cached = ", cached" * module.cached
    return f"{module.file} (offsets {module.offset}, values {module.value}{cached})"


def _try(job: tuple[Module, int]) -> tuple[bool, str]:
    try:
        _, log = compiler.compile_with_log(*job)
    except TuneError as error:
        return True, f"FAILED: {error}"
    return False, f"ok, with warnings:\n{log}" if log else "ok"
