"""Lightning's loggers, set up for a run's folder and kept from ever costing the run its record."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from pytorch_lightning.loggers import CSVLogger, Logger, TensorBoardLogger
from tensorboard.plugins.hparams.summary_v2 import hparams_pb

from shufflenode.errors import UserError, one_line, warn
from shufflenode.settings.own_code import call, split_target

GROUP = "settings"  # the hyperparameter that all seeds of one experiment share


class TensorBoard(TensorBoardLogger):
    """A resumed run replays its history, so the old events go and steps only ever rise."""

    def __init__(self, save_dir: str) -> None:
        for events in Path(save_dir).glob("events.out.tfevents.*"):
            events.unlink()
        super().__init__(save_dir, name="", version="", max_queue=10_000, flush_secs=10)

    def log_hyperparams(self, params: Any, *_: Any, **__: Any) -> None:
        # With no experiment summary, TensorBoard takes its columns from all runs, not from the first.
        shared = {name: value for name, value in params.items() if name not in ("seed", GROUP)}
        self.experiment.file_writer.add_summary(hparams_pb(shared, trial_id=params[GROUP]))

    def save(self) -> None:
        """The record holds what hparams.yaml would."""


class CSV(CSVLogger):
    def __init__(self, save_dir: str) -> None:
        Path(save_dir, "metrics.csv").unlink(missing_ok=True)
        super().__init__(save_dir, name="", version="", flush_logs_every_n_steps=1)


@contextmanager
def best_effort(what: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        warn(f"{what} failed, and the run goes on without it: {one_line(error)}")


class Guarded(Logger):
    """Drops its logger at the first error. Lightning's own `finalize` comes too early: the run calls `close`."""

    def __init__(self, logger: Logger) -> None:
        self.logger, self.broken = logger, False

    def attempt(self, action: Callable[[Any], object]) -> None:
        if not self.broken:
            self.broken = True
            with best_effort(type(self.logger).__name__):
                action(self.logger)
                self.broken = False

    @property
    def name(self) -> str | None:
        return self.logger.name

    @property
    def version(self) -> int | str | None:
        return self.logger.version

    @property
    def save_dir(self) -> str | None:
        return self.logger.save_dir

    @property
    def experiment(self) -> Any:
        return getattr(self.logger, "experiment", None)

    def log_hyperparams(self, params: Any, *_: Any, **__: Any) -> None:
        self.attempt(lambda logger: logger.log_hyperparams(params))

    def log_metrics(self, metrics: Mapping[str, float], step: int | None = None) -> None:
        self.attempt(lambda logger: logger.log_metrics(dict(metrics), step))

    def close(self, status: str) -> None:
        self.attempt(lambda logger: logger.finalize(status))


def instantiate(config: dict[str, Any], kind: type, folder: Path) -> Any:
    """Build a logger or callback. In its arguments, {run_dir} and {run_name} stand for the run's."""
    path, options = split_target(config)
    if path.startswith(f"{__name__}."):
        options.setdefault("save_dir", "{run_dir}")
    for name, value in options.items():
        if isinstance(value, str):
            options[name] = value.replace("{run_name}", folder.name).replace("{run_dir}", str(folder))
    if not isinstance(built := call(path, **options), kind):
        raise UserError(f"{path} is not a Lightning {kind.__name__}")
    return built


def boards(loggers: list[Guarded]) -> list[Any]:
    """Give the TensorBoard writers, which alone take pictures and histograms."""
    return [g.experiment for g in loggers if isinstance(g.logger, TensorBoardLogger) and not g.broken]
