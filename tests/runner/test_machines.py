"""Machines that are not to be had here, by stubs and mocks."""

import errno
import fcntl
import os
import signal
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import pytest
import torch
from pytorch_lightning import Trainer

from shufflenode import machine
from shufflenode.errors import UserError
from shufflenode.records.folder import Progress, write_progress
from shufflenode.records.job import Seat, Survey
from shufflenode.runner import costs
from shufflenode.runner.in_process import least_busy
from shufflenode.training import fitting, hardware
from shufflenode.training.run import set_up
from tests.helpers import SMALL, only_run, plan, start, wait_until, write_files


@pytest.mark.parametrize(
    ("gpus", "memory", "overrides", "slots"),
    [
        (4, 64e9, [], [[0], [1], [2], [3]]),
        (4, 64e9, ["trainer.devices=2"], [[0, 1], [2, 3]]),
        (2, 64e9, ["trainer.runs_per_gpu=2"], [[0], [1], [0], [1]]),
        (4, 7e9, [], [[0], [1]]),
        (0, 3.5e9, [], [[None]] * 3),
    ],
)
def test_the_pool_fits_the_gpus_cores_and_memory(project, monkeypatch, gpus, memory, overrides, slots):
    monkeypatch.setenv("CUDA_MPS_PIPE_DIRECTORY", str(project))
    monkeypatch.setattr(costs, "usable_cores", lambda: 16)
    monkeypatch.setattr(costs, "free_memory", lambda: int(memory))
    job, survey = plan(*SMALL, *overrides), Survey([f"cuda:{n}" for n in range(gpus)], 8e10, 1e12)
    expected = [["cpu" if number is None else f"cuda:{number}" for number in slot] for slot in slots]
    assert costs.size_pool(job.trainer, [job.cost] * 12, survey).slots == expected


@pytest.mark.parametrize(
    ("gpus", "overrides", "runs"),
    [(1, [], 12), (4, [], 16), (1, ["trainer.runs_per_gpu=2"], 2), (4, ["trainer.devices=2"], 2)],
)
def test_runs_share_a_gpu_under_the_multi_process_service(project, monkeypatch, gpus, overrides, runs):
    monkeypatch.setattr(costs, "usable_cores", lambda physical=True: 16)
    monkeypatch.setattr(costs, "free_memory", lambda: 10**12)
    monkeypatch.setenv("CUDA_MPS_PIPE_DIRECTORY", str(project))
    (project / "control").touch()
    job, survey = plan(*SMALL, *overrides), Survey([f"cuda:{n}" for n in range(gpus)], 8e10, 1e12)
    assert len(costs.size_pool(job.trainer, [job.cost] * 40, survey).slots) == runs


@pytest.mark.parametrize(
    ("groups", "files"),
    [
        (
            "0::/slurm/job/step",
            {"slurm/job/memory.max": "5000", "slurm/job/step/memory.max": "max", "slurm/cpu.max": "50 100"},
        ),
        (
            "4:memory:/slurm/job\n3:cpu,cpuacct:/job",
            {
                "memory/slurm/memory.limit_in_bytes": "5000",
                "cpu,cpuacct/job/cpu.cfs_quota_us": "100",
                "cpu,cpuacct/job/cpu.cfs_period_us": "100",
            },
        ),
    ],
)
def test_nested_and_version_1_cgroups_are_respected(tmp_path, monkeypatch, groups, files):
    for name, text in (files | {"own": groups}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    monkeypatch.setattr(machine, "CGROUPS", tmp_path)
    monkeypatch.setattr(machine, "OWN_CGROUPS", tmp_path / "own")
    assert (machine.free_memory(), machine.usable_cores()) == (5000, 1)


@pytest.mark.parametrize(
    "cause", ["The NVIDIA driver on your system is too old", "CUDA error: no kernel image is available"]
)
def test_a_gpu_that_torch_cannot_drive_costs_one_line_and_the_cpu_works(monkeypatch, capfd, cause):
    def refuse(*_, **__):
        raise RuntimeError(f"{cause}. Please update.\nMany more lines")

    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    monkeypatch.setattr(torch, "ones", refuse)
    assert hardware.usable_gpus("cpu") == hardware.usable_gpus("auto") == []
    (line,) = capfd.readouterr().err.splitlines()
    assert cause in line and "cu126" in line
    with pytest.raises(UserError, match=cause):
        hardware.usable_gpus("gpu")


def test_a_gpu_is_set_up_to_repeat_in_real_fp32(monkeypatch):
    monkeypatch.setattr(torch.cuda, "set_device", lambda _: None)
    monkeypatch.setenv("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
    try:
        hardware.configure_process(torch.device("cuda:0"), 1)
        cudnn = torch.backends.cudnn
        assert torch.are_deterministic_algorithms_enabled()
        assert (cudnn.benchmark, cudnn.deterministic, cudnn.allow_tf32) == (False, True, False)
    finally:
        torch.use_deterministic_algorithms(False)


def test_a_rank_that_sees_only_its_own_gpu_asks_for_no_other(project, monkeypatch):
    module = set_up(plan(*SMALL), Seat(1))
    module.seat, module.images.device = Seat(1, "cuda:0", rank=1, ranks=2), torch.device("cuda:0")
    for name in ("lightning_fabric.accelerators.cuda", "pytorch_lightning.accelerators.cuda"):
        monkeypatch.setattr(f"{name}.num_cuda_devices", lambda: 1)
    trainers = []
    monkeypatch.setattr(Trainer, "fit", lambda trainer, _: trainers.append(trainer))
    with pytest.raises(UserError, match="stopped the run early"):
        fitting.fit(module, project, [], [])
    strategy = trainers[0].strategy
    assert (strategy.root_device, strategy.global_rank, strategy.world_size) == (torch.device("cuda:0"), 1, 2)


def test_a_parallel_launchers_jobs_spread_over_the_cards(tmp_path):
    with ExitStack() as first, ExitStack() as others:
        assert [least_busy(["a", "b"], tmp_path, held) for held in (others, first, others)] == ["a", "b", "a"]
        first.close()
        assert least_busy(["a", "b"], tmp_path, others) == "b"


def test_progress_never_fails_a_run(tmp_path, monkeypatch):
    def refuse(*_):
        raise PermissionError(errno.EACCES, "being read")

    monkeypatch.setattr(Path, "replace", refuse)
    write_progress(tmp_path, Progress())
    assert not list(tmp_path.iterdir())


def test_a_file_system_without_locks_is_named(cli, monkeypatch):
    def unsupported(*_):
        raise OSError(errno.ENOSYS, "Function not implemented")

    monkeypatch.setattr(fcntl, "flock", unsupported)
    with pytest.raises(UserError, match="file system without locks"):
        cli("train", *SMALL)


def test_ctrl_c_saves_under_the_spawn_start_method(project):
    script = """\
        from shufflenode.cli.main import main
        from shufflenode.runner import workers
        workers.START_METHOD = "spawn"
        main()
    """
    write_files(project, spawning_py=script)
    command = [sys.executable, "spawning.py", "train", *SMALL, "epochs=9999", "trainer.checkpoint_min_seconds=9999"]
    process = subprocess.Popen(command, stderr=subprocess.PIPE, text=True, start_new_session=True)
    wait_until(lambda: any(project.glob("runs/*/progress.json")))
    os.killpg(process.pid, signal.SIGINT)
    assert "Traceback" not in process.communicate(timeout=60)[1]
    assert process.returncode == 130
    assert torch.load(only_run() / "checkpoint.pt")["history"]["step"] > 0


@pytest.mark.parametrize("delay", [0, 0.3])
def test_ctrl_c_during_start_up_prints_no_traceback(project, delay):
    process = start("train", *SMALL, start_new_session=True)
    wait_until(lambda: any(project.glob("runs/.plans/*.json")))
    time.sleep(delay)
    os.killpg(process.pid, signal.SIGINT)
    assert process.communicate(timeout=60)[0].endswith("Stopped; the same command continues from here.\n")


@pytest.mark.parametrize(
    ("load", "expected"), [(0, {"GOMP_SPINCOUNT": "10000"}), (100, {"OMP_WAIT_POLICY": "PASSIVE"})]
)
def test_threads_do_not_spin_on_busy_cores(monkeypatch, load, expected):
    monkeypatch.setattr(os, "environ", {})
    monkeypatch.setattr(machine.psutil, "cpu_percent", lambda _: load)
    machine.limit_thread_spinning()
    assert os.environ == expected
