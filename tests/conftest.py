import os
import socket
import sys
from tempfile import TemporaryDirectory

import pytest
import torch
from hypothesis import settings

from shufflenode.cli.main import dispatch
from tests.helpers import restart_noise, write_digits

settings.register_profile("quick", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("quick")
torch.set_num_threads(1)  # pytest runs a process on each core


@pytest.fixture(scope="session", autouse=True)
def _private_cache():
    with TemporaryDirectory() as folder:
        os.environ["XDG_CACHE_HOME"] = folder
        yield


@pytest.fixture(autouse=True)
def _same_start_in_any_order():
    """Which tests share a worker varies, so none may inherit random state or compiled shapes."""
    torch.manual_seed(0)
    restart_noise()
    torch.compiler.reset()


@pytest.fixture(autouse=True)
def _no_network(monkeypatch):
    resolve = socket.getaddrinfo

    def loopback_only(host, *arguments, **options):
        assert host in ("127.0.0.1", "localhost"), f"a test tried to reach {host}"
        return resolve(host, *arguments, **options)

    monkeypatch.setattr(socket, "getaddrinfo", loopback_only)


@pytest.fixture
def project(tmp_path, monkeypatch):
    """An otherwise empty working folder, with easy stand-in digits as data/mnist.npz."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))  # own code puts the working folder on it
    write_digits(tmp_path / "data" / "mnist.npz")
    yield tmp_path
    sys.modules.pop("ideas", None)


@pytest.fixture
def cli(project, capfd):
    """Run a command in this process, which spares each test the workers' import time."""

    def run(*arguments):
        capfd.readouterr()
        dispatch([str(argument) for argument in arguments])
        captured = capfd.readouterr()
        return captured.out + captured.err

    return run
