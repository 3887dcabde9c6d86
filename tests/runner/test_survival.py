"""Signals, kills, full disks and damaged files."""

import errno
import multiprocessing
import os
import signal
import threading
from pathlib import Path

import pytest
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from scripts.kill_test import check
from shufflenode.errors import UserError
from shufflenode.records.folder import claim, find_folder
from shufflenode.records.job import Seat
from shufflenode.runner.tasks import attempt
from shufflenode.training.module import TrainingModule
from shufflenode.training.run import run
from tests.helpers import SMALL, SMALL_ARCH, only_run, plan, results

RUN = [*SMALL, "epochs=4", "augment=true", "recipe.schedule=sqrt", "trainer.checkpoint_min_seconds=0"]


class Killed(BaseException):
    pass


def job_and_folder(*overrides):
    job = plan(*RUN, *overrides)
    folder = find_folder(Path(job.runs_dir), job.name, job.key)
    folder.mkdir(parents=True, exist_ok=True)
    return job, folder


def at_step(monkeypatch, step, action, *overrides):
    """Train here, three steps to a span, and call `action` as `step` begins. Give the steps taken."""
    take_step, taken = TrainingModule.take_step, []

    def watched(module, number, descend):
        if number == step:
            action()
        taken.append(number)
        return take_step(module, number, descend)

    with monkeypatch.context() as patch:
        patch.setattr(TrainingModule, "take_step", watched)
        patch.setattr("shufflenode.training.module.MAX_SPAN", 3)
        with pytest.raises(Killed):
            run(*job_and_folder(*overrides), Seat(1))
    return taken


def die(*_):
    raise Killed


def outcome(runs="runs"):
    (record,) = results(runs)
    return record["weights_sha256"], record["curve"], record["test_loss"]


@pytest.fixture
def unbroken(cli):
    cli("train", *RUN, "runs_dir=unbroken")
    return outcome("unbroken")


def test_resuming_twice_gives_the_same_weights_and_tensorboard_steps_only_rise(cli, unbroken, monkeypatch):
    at_step(monkeypatch, 15, die)
    assert at_step(monkeypatch, 35, die)[0] == 10
    cli("train", *RUN, "trainer.threads=2", "trainer.precision=bf16", "trainer.fast_layers=false")
    assert outcome() == unbroken
    assert results()[0]["provenance"]["threads"] == 1
    assert [event.step for event in EventAccumulator(str(only_run())).Reload().Scalars("train/loss")] == [
        10,
        20,
        30,
        40,
    ]


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGUSR2])
@pytest.mark.skipif(threading.current_thread() is not threading.main_thread(), reason="signals need the main thread")
def test_a_signal_saves_at_a_step_boundary_and_then_reaches_its_owner(cli, unbroken, monkeypatch, number):
    owner = signal.signal(number, die)
    try:
        assert at_step(monkeypatch, 14, lambda: os.kill(os.getpid(), number))[-1] == 15
    finally:
        signal.signal(number, owner)
    assert torch.load(only_run() / "checkpoint.pt", weights_only=True)["history"]["step"] == 16
    cli("train", *RUN)
    assert outcome() == unbroken


def test_a_long_epoch_saves_on_a_timer(project, monkeypatch):
    at_step(monkeypatch, 7, die, "trainer.checkpoint_max_seconds=0")
    assert torch.load(only_run() / "checkpoint.pt", weights_only=True)["history"]["step"] == 6


@pytest.mark.parametrize(
    "damage", [lambda data: data[: len(data) // 2], lambda data: data[:40_000] + b"xxxx" + data[40_004:]]
)
def test_a_damaged_checkpoint_is_named_and_the_one_before_is_used(cli, unbroken, monkeypatch, capfd, damage):
    at_step(monkeypatch, 35, die)
    path = only_run() / "checkpoint.pt"
    path.write_bytes(damage(path.read_bytes()))
    assert at_step(monkeypatch, 21, die) == [20]
    assert f"{path.absolute()} is damaged" in capfd.readouterr().err
    cli("train", *RUN)
    assert outcome() == unbroken


@pytest.mark.parametrize("content", ["", "{}", '{"format": 1, "test_error": 1.0}', "[1"])
def test_a_damaged_record_is_named_kept_and_made_again(cli, content):
    cli("train", *RUN)
    expected = outcome()
    (only_run() / "result.json").write_text(content)
    assert "result.json is damaged" in cli("status")
    cli("train", *RUN)
    assert outcome() == expected
    assert (only_run() / "result.json.damaged").read_text() == content


@pytest.mark.parametrize("code", [errno.ENOSPC, errno.EACCES])
def test_a_failed_save_is_reported_and_loses_nothing(cli, unbroken, monkeypatch, code):
    monkeypatch.setenv("TMPDIR", "/nonexistent")
    at_step(monkeypatch, 15, die)
    before = (only_run() / "checkpoint.pt").read_bytes()

    def refuse(_):
        raise OSError(code, os.strerror(code))

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", refuse)
        assert attempt(*job_and_folder(), Seat(1)).endswith(f"checkpoint.pt: {os.strerror(code)}")
    assert (only_run() / "checkpoint.pt").read_bytes() == before
    assert not list(only_run().glob(".*.tmp"))
    cli("train", *RUN)
    assert outcome() == unbroken


def test_a_run_that_is_running_elsewhere_is_waited_for_not_repeated(cli, unbroken, monkeypatch):
    job, folder = job_and_folder()
    locked = threading.Event()

    def other_machine():
        lock = claim(Path(job.runs_dir), job.key)
        locked.set()
        waiting.wait(60)
        (folder / "result.json").write_bytes((only_run("unbroken") / "result.json").read_bytes())
        lock.release()

    waiting = threading.Event()
    monkeypatch.setattr("shufflenode.runner.display.Display.refresh", lambda _: waiting.set())
    threading.Thread(target=other_machine).start()
    locked.wait()
    assert "running elsewhere" in cli("train", *RUN)
    assert not (folder / "checkpoint.pt").exists()


def test_a_worker_killed_for_memory_fails_its_own_run_alone(cli, monkeypatch, capfd):
    victims = []

    def kill_once(display):
        if not victims and any((folder / "progress.json").exists() for folder in display.active):
            victims.append(multiprocessing.active_children()[0])
            victims[0].kill()

    monkeypatch.setattr("shufflenode.runner.display.Display.refresh", kill_once)
    sweep = ["train", "-m", *RUN, "epochs=100", "seed=0,1,2", "trainer.workers=2", "trainer.checkpoint_min_seconds=1"]
    with pytest.raises(UserError, match=r"1 run\(s\) failed"):
        cli(*sweep)
    assert "perhaps for lack of memory" in capfd.readouterr().err
    assert "2 done, 1 failed" in cli("status")
    cli(*sweep)
    assert "3 done" in cli("status")


def test_a_table_survives_each_kind_of_kill(project):
    table = ["compare", "dataset=mnist", SMALL_ARCH, "seeds=1", "epochs=40", "batch_size=10", "trainer.workers=2"]
    assert "5 kills" in check(project, [*table, "trainer.checkpoint_min_seconds=0.1"], 5, 0.1, seed=1)
