import os
import socket
from tempfile import TemporaryDirectory

import pytest
import torch
from hypothesis import settings

from shufflenode.cli import planning
from shufflenode.cli.main import dispatch
from shufflenode.settings import specs
from tests.helpers import write_digits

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
    write_digits(tmp_path / "data" / "mnist.npz")
    return tmp_path


@pytest.fixture
def cli(project, capfd):
    """Run a command in this process, which spares each test the workers' import time."""

    def run(*arguments):
        for cached in (planning._prepare_once, specs._files, specs.read_table):
            cached.cache_clear()
        capfd.readouterr()
        dispatch([str(argument) for argument in arguments])
        captured = capfd.readouterr()
        return captured.out + captured.err

    return run
