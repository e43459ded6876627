"""Compiles kernel modules with NVRTC, and keeps them on disk. Needs no GPU."""

from pathlib import Path
from typing import Any

from eegraph_tune.engines.cuda import abi
from eegraph_tune.engines.cuda.probe import probe, switch_to_cuda_12
from eegraph_tune.engines.cuda.sources import Module, file_digest, files_of
from eegraph_tune.errors import InputError, TuneError
from eegraph_tune.support import cache, host

OLDEST_CAPABILITY = 60
"""The first with cooperative launch and atomic addition of doubles."""


def version() -> str:
    return ".".join(map(str, _nvrtc().getVersion()))


def target_for(capability: int) -> str:
    """Machine code, or PTX for the driver to finish if the card is newer than the compiler."""
    if capability < OLDEST_CAPABILITY:
        raise InputError(f"the kernels need compute capability {OLDEST_CAPABILITY / 10} or newer")
    known = [arch for arch in _nvrtc().getSupportedArchs() if arch <= capability]
    if not known:
        raise InputError(
            f"NVRTC {version()} cannot compile for compute capability {capability / 10}; "
            + switch_to_cuda_12()
        )
    return f"sm_{capability}" if capability in known else f"compute_{max(known)}"


def compiled(module: Module, capability: int) -> bytes:
    """The module's code for a card of this compute capability (90 for 9.0), cached."""
    stem = f"{Path(module.file).stem}-{module.offset}-{module.value}{'-cached' * module.cached}"
    folder = host.cache_folder() / "cuda" / file_digest(module.file)
    path = folder / f"{stem}-sm{capability}-nvrtc{version()}"
    if (image := cache.read(path)) is None:
        image = compile_module(module, capability)
        cache.write(path, image)
    cache.note_use(folder)
    return image


def compile_module(module: Module, capability: int) -> bytes:
    return compile_with_log(module, capability)[0]


def compile_with_log(module: Module, capability: int) -> tuple[bytes, str]:
    """The code, and any warnings."""
    nvrtc, target = _nvrtc(), target_for(capability)
    files = files_of(module.file)
    headers = [name for name in files if name.endswith(".cuh")]
    program = nvrtc.createProgram(
        files[module.file] + abi.size_checks(module.file),
        module.file,
        [files[name].encode() for name in headers],
        [name.encode() for name in headers],
    )
    try:
        nvrtc.compileProgram(program, ["--std=c++17", f"-arch={target}", *module.defines])
        native = target.startswith("sm_")
        image = nvrtc.getCUBIN(program) if native else nvrtc.getPTX(program) + b"\0"
        return image, nvrtc.getProgramLog(program).strip()
    except nvrtc.NVRTCError as error:
        log = nvrtc.getProgramLog(program)
        raise TuneError(
            f"{module.file} did not compile for {target} with NVRTC {version()}:\n{log}"
        ) from error
    finally:
        nvrtc.destroyProgram(program)


def _nvrtc() -> Any:
    try:
        from cupy.cuda import nvrtc

        nvrtc.getVersion()  # loads the library
    except (ImportError, RuntimeError) as error:
        cause = str(error).strip().partition("\n")[0]
        remedy = f"run: pip install 'eegraph-tune[{probe().extra or 'nvrtc'}]'"
        raise TuneError(f"the CUDA compiler cannot be loaded ({cause}); {remedy}") from error
    return nvrtc
