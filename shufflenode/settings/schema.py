"""What the YAML may say. docs/configs.md explains each setting."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

Count = Annotated[int, Meta(ge=1, le=10**8)]
Side = Annotated[int, Meta(ge=1, le=4096)]
Padding = Annotated[int, Meta(ge=0, le=4096)]
Positive = Annotated[float, Meta(gt=0, le=1e30)]
NonNegative = Annotated[float, Meta(ge=0, le=1e30)]
Share = Annotated[float, Meta(ge=0, le=1)]
Ratio = Annotated[float, Meta(ge=0, lt=1)]
Epochs = Annotated[float, Meta(gt=0, le=100_000)]
Split = Literal["test", "val"]
Method = Literal["cms", "wms", "wms_cms", "dropnode", "dropout", "dropout2d", "dropblock", "none"]


class Frozen(Struct, frozen=True, forbid_unknown_fields=True):
    pass


class Archive(Frozen, frozen=True):
    file: str
    md5: str


class Dataset(Frozen, frozen=True):
    name: str
    reader: str
    path: str | None = None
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


class Model(Frozen, frozen=True):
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
    library: str | None = None


class Filler(Frozen, frozen=True):
    weights: Literal["xavier", "msra", "msra_fan_out", "torch"] | Positive = "xavier"
    bias: float = 0.0


class Fillers(Frozen, frozen=True):
    default: Filler = Filler()
    fc: Filler | None = None
    classifier: Filler | None = None
    layers: tuple[Filler, ...] = ()


class Recipe(Frozen, frozen=True):
    epochs: Epochs
    batch_size: Annotated[int, Meta(ge=1, le=2**17)]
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


class Budget(Frozen, frozen=True):
    name: str
    share_of_epochs: NonNegative
    batch_size: Count | None = None
    train_images: Count | None = None
    eval_images: Count | None = None


class Trainer(Frozen, frozen=True):
    """How a run is executed; none of it is part of the run's identity."""

    accelerator: Literal["auto", "cpu", "gpu"]
    devices: Annotated[int, Meta(ge=1, le=64)]
    num_nodes: Count
    workers: Count | None
    runs_per_gpu: Count
    threads: Annotated[int, Meta(ge=1, le=1024)] | None
    precision: Literal["auto", "fp32", "bf16"]
    fast_layers: bool
    compile: bool
    evaluations: Count
    checkpoint_min_seconds: NonNegative
    checkpoint_max_seconds: NonNegative


class Config(Frozen, frozen=True):
    dataset: Dataset
    model: Model
    recipe: Recipe
    budget: Budget
    trainer: Trainer
    seed: Annotated[int, Meta(ge=0, lt=2**62)]
    arch: str | None
    method: Method | None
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
    batch_size: Annotated[int, Meta(ge=1, le=2**17)] | None
    data_dir: str
    cache_dir: str | None
    runs_dir: str
    results_dir: str


class Request(Frozen, frozen=True):
    """A composed config, with how the user asked for it."""

    config: Config
    cell: str | None
    overrides: tuple[str, ...]
    interpolates_rate: bool
