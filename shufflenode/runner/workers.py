"""Worker processes. One that is killed, as for lack of memory, takes no other with it."""

import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection
from pkgutil import resolve_name
from types import ModuleType
from typing import Any

from shufflenode.errors import UserError, explain
from shufflenode.machine import limit_thread_spinning

START_METHOD = "forkserver" if sys.platform == "linux" else "spawn"
STOP_SECONDS = 5
KILLED = "its process was killed, perhaps for lack of memory; the same command resumes it"


class WorkerKilled(UserError):
    pass


@contextmanager
def _starting() -> Iterator[None]:
    """Children must not run the caller's script again, and they inherit deafness to Ctrl-C, which is ours to handle."""
    limit_thread_spinning()
    script, sys.modules["__main__"] = sys.modules["__main__"], ModuleType("__main__")
    in_main_thread = threading.current_thread() is threading.main_thread()
    handler = signal.signal(signal.SIGINT, signal.SIG_IGN) if in_main_thread else None

    def listen() -> None:
        if handler is not None:
            signal.signal(signal.SIGINT, handler)

    try:
        if START_METHOD == "forkserver":
            from multiprocessing import forkserver

            forkserver.set_forkserver_preload(["shufflenode.runner.preload"])  # torch is imported once for all
            forkserver.ensure_running()
            listen()  # the first child has seconds to wait for that
        yield
    finally:
        listen()
        sys.modules["__main__"] = script


class Worker:
    def __init__(self) -> None:
        context: Any = multiprocessing.get_context(START_METHOD)
        self.connection, theirs = context.Pipe()
        stop_signal, self._stop = context.Pipe(duplex=False)
        self.process = context.Process(target=_serve, args=(theirs, stop_signal, dict(os.environ)))
        with _starting(), theirs, stop_signal:
            self.process.start()

    def submit(self, function: str, *arguments: Any) -> None:
        """Name a function of `tasks`, so that this process need not import torch to send it."""
        with suppress(OSError):  # `result` reports a dead worker
            self.connection.send((function, arguments))

    def result(self) -> Any:
        try:
            value, error = self.connection.recv()
        except (EOFError, OSError):
            raise WorkerKilled(KILLED) from None
        if error:
            raise error
        return value

    def ask_to_stop(self) -> None:
        with suppress(OSError):
            self._stop.send_bytes(b"stop")

    def kill(self) -> None:
        self.process.kill()
        self.process.join()
        self.connection.close()
        self._stop.close()


def stop(workers: Iterable[Worker]) -> None:
    """Ask each worker to save and go, then insist."""
    workers, deadline = list(workers), time.monotonic() + STOP_SECONDS
    for worker in workers:
        worker.ask_to_stop()
    for worker in workers:
        worker.process.join(max(0, deadline - time.monotonic()))
        worker.kill()


def in_a_worker(function: str, *arguments: Any) -> Any:
    """Use a fresh process, which imports the user's code as it is now and takes any CUDA context with it."""
    worker = Worker()
    try:
        worker.submit(function, *arguments)
        return worker.result()
    finally:
        worker.kill()


def _serve(connection: Connection, stop_signal: Connection, environment: dict[str, str]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.environ.clear()
    os.environ.update(environment)
    threading.Thread(target=_follow_parent, args=(stop_signal,), daemon=True).start()
    with suppress(EOFError, OSError):
        while True:
            function, arguments = connection.recv()
            connection.send(_outcome(function, arguments))


def _outcome(function: str, arguments: tuple[Any, ...]) -> tuple[Any, Exception | None]:
    try:
        return resolve_name(f"shufflenode.runner.tasks:{function}")(*arguments), None
    except Exception as error:
        from traceback import format_exc

        return None, UserError(message) if (message := explain(error)) else RuntimeError(format_exc())


def _follow_parent(stop_signal: Connection) -> None:
    """A message stands for SIGTERM, which Windows cannot send. The pipe closes if the command is killed."""
    with suppress(EOFError, OSError):
        while stop_signal.recv_bytes():
            signal.raise_signal(signal.SIGTERM)
    os._exit(1)
