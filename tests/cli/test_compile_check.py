import pytest

from cli.invoking import invoke
from eegraph_tune.cli import doctor
from eegraph_tune.engines.cuda import compiler
from eegraph_tune.engines.cuda.modules import every_module
from eegraph_tune.engines.cuda.probe import Probe
from eegraph_tune.engines.cuda.sources import Module, kernel_files
from eegraph_tune.errors import TuneError

pytest.importorskip("cupy.cuda", reason="install the nvrtc or a cuda extra")


def test_the_plans_reach_every_cuda_file():
    files = sorted(name for name in kernel_files() if name.endswith(".cu"))
    narrow, wide = map(doctor.modules_in, ("narrow", "wide"))
    assert [module.file for module in narrow] == [module.file for module in wide] == files
    assert Module("algorithms/sssp.cu", "u32", "u32") in narrow
    assert Module("algorithms/sssp.cu", "u64", "double", cached=True) in wide
    rare = Module("algorithms/msf.cu", "u64", "i64"), Module("algorithms/apsp.cu", "u32", "u64")
    assert {*rare, Module("hybrid/pr.cu", "u32", "float")} < set(every_module())


def test_every_module_is_tried_and_a_failure_is_named(capsys, monkeypatch):
    modules = [Module("layouts.cu", "nonsense"), Module("layouts.cu", "u32")]
    monkeypatch.setattr(doctor, "every_module", lambda: modules)
    status, out, err = invoke(capsys, "doctor", "--compile", "sm_86")
    assert out.startswith(f"NVRTC {compiler.version()}: 2 modules for sm_86\n")
    assert '"nonsense" is undefined' in out
    assert out.endswith("sm_86  ok\n")
    assert (status, "1 of 2 compilations failed" in err) == (1, True)


def test_the_default_is_this_machines_cards(capsys, monkeypatch):
    monkeypatch.setattr(doctor, "probe", lambda: Probe(3, 13, None, (89, 75, 89)))
    monkeypatch.setattr(compiler, "compile_with_log", lambda *_: (b"", ""))
    status, out, _ = invoke(capsys, "doctor", "--compile")
    assert (status, out.count("  ok\n")) == (0, 2 * len(every_module()))
    assert out.splitlines()[0].endswith("for sm_89, sm_75")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--compile"], "no GPU to compile for"),
        (["--compile", "ampere"], "as in sm_86"),
        (["--compile", "sm_50"], "6.0 or newer"),
        (["--compile", "sm_86", "--types", "some"], "narrow"),
        (["sm_86"], "needs --compile"),
    ],
)
def test_bad_requests(capsys, monkeypatch, arguments, cause):
    monkeypatch.setattr(doctor, "probe", lambda: Probe(0, None, "no driver"))
    status, _, err = invoke(capsys, "doctor", *arguments)
    assert (status, cause in err) == (2, True)


def test_plain_doctor_shows_a_compiler_that_fails(capsys, monkeypatch):
    def refuse(*_):
        raise TuneError("it did not compile")

    monkeypatch.setattr(doctor, "probe", lambda: Probe(1, 12, None, (86,)))
    monkeypatch.setattr(doctor, "_engine", lambda _: [("device", "Card")])
    monkeypatch.setattr(compiler, "compiled", refuse)
    assert "no compiler  it did not compile" in invoke(capsys, "doctor").out
