"""What the YAML may say. docs/configs.md explains each setting."""

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct
from msgspec.structs import replace

Count = Annotated[int, Meta(ge=1, le=10**8)]
Side = Annotated[int, Meta(ge=1, le=4096)]
Padding = Annotated[int, Meta(ge=0, le=4096)]
# Not gt=0, which msgspec turns into a denormal bound that a process flushing denormals reads as 0.
Positive = Annotated[float, Meta(ge=1e-30, le=1e30)]
NonNegative = Annotated[float, Meta(ge=0, le=1e30)]
Share = Annotated[float, Meta(ge=0, le=1)]
Ratio = Annotated[float, Meta(ge=0, lt=1)]
Epochs = Annotated[float, Meta(ge=1e-6, le=100_000)]
Split = Literal["test", "val"]
BatchSize = Annotated[int, Meta(ge=1, le=2**17)]
Target = str | dict[str, Any]  # a name or an import path; with keyword arguments, Hydra's {_target_: path, ...}
Name = str | int | bool  # of a folder, column or value; YAML reads 0 and False as other types


class Frozen(Struct, frozen=True, forbid_unknown_fields=True):
    pass


class Extensible(Frozen, frozen=True):
    """Part of a run's identity. A field with a default stays out of the hash while it holds that default.

    So a new setting orphans no run if its default is what earlier runs had. Never change such a default.
    """


class Archive(Frozen, frozen=True):
    file: str
    md5: str


class SplitNames(Frozen, frozen=True):
    train: Name | None = None
    val: Name | None = None
    test: Name | None = None
    ignore: Name | tuple[Name, ...] = ()


class Columns(Frozen, frozen=True):
    file: Name | None = None
    label: Name | None = None
    split: Name | None = None


class Dataset(Frozen, frozen=True):
    name: str
    reader: str
    path: str | None = None
    factory: Target | None = None
    splits: SplitNames = SplitNames()
    columns: Columns = Columns()
    pictures: str | None = None
    classes: Count | None = None
    shape: tuple[Side, Side, Side] | None = None
    size: Side | None = None
    pad: Padding | None = None
    mirror: bool = True
    folder: str = ""
    files: tuple[str, ...] = ()
    archives: tuple[Archive, ...] = ()
    mirrors: tuple[str, ...] = ()
    timeout: Positive = 30
    images: tuple[int, int] | None = None
    fingerprint: str | None = None
    separation: bool = False
    note: str = ""
    tolerance: Positive | None = None


def reading_of(dataset: Dataset) -> Dataset:
    """Keep the settings that decide which images a data set has."""
    return replace(dataset, size=None, pad=None, mirror=True, mirrors=(), timeout=1, note="", tolerance=None)


class ModelDefaults(Frozen, frozen=True):
    pad: Padding | Literal["same"] = "same"
    pool_size: Side = 2
    pool_stride: Side = 2
    input_shape: tuple[Side, Side, Side] | None = None
    classes: Count | None = None
    image_size: Side | None = None
    crop: Side | None = None
    class_relu: bool = True
    fc_relu: bool = True
    dropout_ratio: Ratio = 0.5
    pooling: Literal["max", "stochastic"] = "max"
    library: str | None = None
    options: dict[str, Any] = {}


class Filler(Frozen, frozen=True):
    weights: Literal["xavier", "msra", "msra_fan_out", "torch"] | Positive = "xavier"
    bias: float = 0.0


class Fillers(Frozen, frozen=True):
    default: Filler = Filler()
    fc: Filler | None = None
    classifier: Filler | None = None
    layers: tuple[Filler, ...] = ()


class Recipe(Extensible, frozen=True):
    epochs: Epochs
    batch_size: BatchSize
    lr: Positive
    momentum: Annotated[float, Meta(ge=0, lt=1)]
    weight_decay: NonNegative
    bias_lr: Positive
    bias_decay: bool
    schedule: Literal["steps", "sqrt", "cosine"]
    drops: tuple[Share, ...]
    drop_factor: Positive
    warmup: Share
    input: Literal["standardise", "whiten", "mean_image", "mean_pixel"]
    fillers: Fillers
    optimizer: Literal["sgd", "nesterov", "adamw"] = "sgd"
    classifier_lr: Positive = 1.0
    freeze_norm: bool = False
    clip_norm: Positive | None = None
    label_smoothing: Ratio = 0.0
    disturb_label: Share = 0.0
    cutout: Padding = 0
    mixup: NonNegative = 0.0
    cutmix: NonNegative = 0.0


class Budget(Frozen, frozen=True):
    name: str
    share_of_epochs: NonNegative
    batch_size: Count | None = None
    train_images: Count | None = None
    eval_images: Count | None = None


class Trainer(Frozen, frozen=True):
    """How a run is executed; none of it is part of the run's identity."""

    accelerator: Literal["auto", "cpu", "gpu", "mps"]
    devices: Annotated[int, Meta(ge=1, le=64)]
    num_nodes: Count
    workers: Count | None
    runs_per_gpu: Count | None
    threads: Annotated[int, Meta(ge=1, le=1024)] | None
    precision: Literal["auto", "fp32", "bf16"]
    fast_layers: bool
    compile: bool | None
    evaluations: Count
    checkpoint_min_seconds: NonNegative
    checkpoint_max_seconds: NonNegative
    capture: bool | None = False


class Config(Frozen, frozen=True):
    dataset: Dataset
    model: ModelDefaults
    recipe: Recipe
    budget: Budget
    trainer: Trainer
    seed: Annotated[int, Meta(ge=0, lt=2**62)]
    arch: str | None
    method: Target | None
    rate: Share | None
    per_sample: bool
    dropout: bool | Ratio | None
    cross_level: Annotated[float, Meta(ge=0, le=16)]
    widen: Annotated[float, Meta(ge=0, le=16)]
    sites: str | None
    pretrained: bool
    augment: bool
    evaluate_on: Split
    epochs: Epochs | None
    lr: Positive | None
    batch_size: BatchSize | None
    data_dir: str
    cache_dir: str | None
    runs_dir: str
    results_dir: str
    also: str | None = None
    logger: dict[str, Any] | None = None
    callbacks: dict[str, Any] | None = None


class HydraChoices(Frozen, frozen=True):
    """What a composed config asks of Hydra itself."""

    launcher: dict[str, Any] | None  # its settings, unless it is the basic one
    sweeper: dict[str, Any] | None
    grid: tuple[str, ...]  # hydra.sweeper.params, as overrides
    multirun: bool
    others: str  # a digest of all else under `hydra`


class Request(Frozen, frozen=True):
    """A composed config, with how the user asked for it."""

    config: Config
    cell: str | None
    overrides: tuple[str, ...]
    interpolated: tuple[str, ...]  # the settings that a ${} reads
    hydra: HydraChoices
