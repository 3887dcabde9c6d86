"""DDP on two CPU ranks, and Hydra's submitit launcher."""

import subprocess
import sys

import torch

from tests.helpers import SMALL, only_run, results, start, write_digits

RUN = [*SMALL, "dropout=false", "augment=true", "trainer.accelerator=cpu", "trainer.precision=fp32"]


def weights(folder):
    return torch.load(folder / "checkpoint.pt", weights_only=True)["state_dict"]


def test_two_ranks_take_the_steps_of_one_and_count_each_test_image_once(cli, project):
    write_digits(project / "data/mnist.npz", test=7)
    cli("train", *RUN, "runs_dir=one")
    output = cli("train", "-m", *RUN, "seed=0,1", "trainer.devices=2")
    assert output.count("on 7 images") == 2
    assert [(r["seed"], r["test_images"], r["provenance"]["ranks"]) for r in results()] == [(0, 7, 2), (1, 7, 2)]
    assert results()[0]["test_error"] == results("one")[0]["test_error"]
    torch.testing.assert_close(
        weights(project / "runs" / only_run("one").name), weights(only_run("one")), atol=1e-4, rtol=0
    )


def test_ranks_that_torchrun_started(project, monkeypatch):
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo")
    launch = [
        sys.executable,
        "-m",
        "torch.distributed.run",
        "--standalone",
        "--local-addr=127.0.0.1",
        "--nproc-per-node=2",
    ]
    subprocess.run(
        [*launch, "-m", "shufflenode", "train", "-m", *RUN, "seed=0,1", "trainer.devices=2"], check=True, timeout=200
    )
    assert [(r["test_images"], r["provenance"]["ranks"]) for r in results()] == [(47, 2)] * 2


def test_submitit_gets_only_the_unfinished_runs(cli, project):
    cli("train", *RUN)
    process = start("train", "-m", *RUN, "seed=0,1", "hydra/launcher=submitit_local")
    output, _ = process.communicate(timeout=200)
    assert process.returncode == 0, output
    assert len(results()) == 2
    assert len(list(project.glob("runs/.hydra/*/.submitit/*/*_result.pkl"))) == 1


def test_two_ranks_compile_a_step_with_a_shuffle(cli):
    cli("train", *RUN, "budget=smoke", "trainer.devices=2", "trainer.compile=true", "arch=Q - FC(10)", "method=wms")
    assert [(r["provenance"]["ranks"], r["provenance"]["compiled"]) for r in results()] == [(2, True)]
