"""The host's limits, from stand-ins for the files of Linux's control groups."""

import os

import pytest

from eegraph_tune.support import cgroups, host

MB = 1 << 20
JOB = "system.slice/slurmstepd.scope/job_7"


@pytest.fixture
def groups(tmp_path, monkeypatch):
    monkeypatch.setattr(cgroups, "MEMBERSHIP", tmp_path / "membership")
    monkeypatch.setattr(cgroups, "MOUNT", tmp_path)
    monkeypatch.setattr(host, "_cpu_quota", cgroups.cpu_quota)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64))

    def write(membership, files):
        for name, text in {"membership": membership, **files}.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(f"{text}\n")

    return write


def test_a_jobs_limit_is_found_above_its_task_and_page_cache_is_free(groups):
    files = {
        f"{JOB}/step_0/task_0/memory.max": "max",
        f"{JOB}/step_0/memory.max": 90 * MB,
        f"{JOB}/memory.max": 100 * MB,
        f"{JOB}/memory.current": 95 * MB,
        f"{JOB}/memory.stat": f"anon {30 * MB}\nactive_file {5 * MB}\ninactive_file {60 * MB}",
    }
    groups(f"0::/{JOB}/step_0/task_0", files)
    assert host.available_memory() == 70 * MB


def test_version_1_has_its_own_files(groups):
    files = {
        "memory/memory.limit_in_bytes": 9223372036854771712,
        "memory/slurm/job_7/memory.limit_in_bytes": 100 * MB,
        "memory/slurm/job_7/memory.usage_in_bytes": 50 * MB,
        "memory/slurm/job_7/memory.stat": f"inactive_file 0\ntotal_inactive_file {10 * MB}",
        "cpu/cpu.cfs_quota_us": 300000,
        "cpu/cpu.cfs_period_us": 100000,
    }
    groups("4:memory:/slurm/job_7/step_0\n2:cpu,cpuacct:/docker/abc\n0::/", files)
    assert (host.available_memory(), host.cores()) == (60 * MB, 3)


@pytest.mark.parametrize(("quota", "cores"), [("max", 64), (50000, 1), (250000, 2), (10000000, 64)])
def test_a_containers_quota_caps_the_cores(groups, quota, cores):
    groups("0::/", {"cpu.max": f"{quota} 100000"})
    assert host.cores() == cores


def test_no_limit_and_no_control_groups_cap_nothing(groups):
    assert (cgroups.memory_left(), host.cores()) == (None, 64)
    groups("1:cpu:/", {"cpu/cpu.cfs_quota_us": -1, "cpu/cpu.cfs_period_us": 100000})
    assert (cgroups.memory_left(), host.cores()) == (None, 64)


def arm(*parts, name=""):
    return "".join(f"{name}CPU implementer\t: 0x41\nCPU part\t: {part}\n\n" for part in parts)


@pytest.mark.parametrize(
    ("cpuinfo", "name"),
    [
        ("processor\t: 0\nmodel name\t: AMD EPYC\n\n" * 2, "AMD EPYC"),
        (arm("0xd4f", "0xd4f"), "ARM 0x41:0xd4f"),
        (arm("0xd87", "0xd85"), "ARM 0x41:0xd85 + 0x41:0xd87"),
        (arm("0xd42", name="model name\t: ARMv8 Processor rev 1 (v8l)\n"), "ARM 0x41:0xd42"),
    ],
)
def test_processors_are_told_apart(tmp_path, monkeypatch, cpuinfo, name):
    monkeypatch.setattr(host, "CPUINFO", tmp_path / "cpuinfo")
    host.CPUINFO.write_text(cpuinfo)
    assert host.processor_name() == name
