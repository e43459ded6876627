"""Compiles kernel modules with NVRTC, and keeps them on disk. Needs no GPU."""

import contextlib
from pathlib import Path

from eegraph_tune.engines.cuda import abi
from eegraph_tune.engines.cuda.sources import Module, file_digest, files_of
from eegraph_tune.errors import TuneError
from eegraph_tune.support import host
from eegraph_tune.support.files import replacing


def compiled(module: Module, capability: int) -> bytes:
    """The module's code for a card of this compute capability (90 for 9.0), cached."""
    from cupy.cuda import nvrtc

    version = ".".join(map(str, nvrtc.getVersion()))
    name = f"{Path(module.file).stem}-{module.offset}-{module.value}-sm{capability}-nvrtc{version}"
    path = host.cache_folder() / "cuda" / file_digest(module.file) / name
    with contextlib.suppress(OSError):
        return path.read_bytes()
    image = compile_module(module, capability)
    with contextlib.suppress(OSError, TuneError):  # a cache that cannot be written costs only time
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as partial:
            partial.write_bytes(image)
    return image


def compile_module(module: Module, capability: int) -> bytes:
    """Machine code, or PTX for the driver to finish if the card is newer than the compiler."""
    from cupy.cuda import nvrtc

    known = [arch for arch in nvrtc.getSupportedArchs() if arch <= capability]
    if not known:
        raise TuneError(
            f"this CUDA compiler no longer supports compute capability {capability / 10}; "
            "install eegraph-tune[cuda12] instead"
        )
    native = capability in known
    target = f"sm_{capability}" if native else f"compute_{max(known)}"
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
        return nvrtc.getCUBIN(program) if native else nvrtc.getPTX(program) + b"\0"
    except nvrtc.NVRTCError as error:
        log = nvrtc.getProgramLog(program)
        raise TuneError(f"{module.file} did not compile for {target}:\n{log}") from error
    finally:
        nvrtc.destroyProgram(program)
