"""The immutable description of a network."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from shufflenode.errors import UserError

Shape = tuple[int, ...]
CLASSES = "classes"
CHANNELS = "channels"  # in an own layer's arguments, the width of its input
ROW_RATE = "r"  # there, the row's rate
MODEL_RATIO = "default"  # a bare DP takes the model's Dropout ratio, not the shuffle ratio


@dataclass(frozen=True)
class Origin:
    """Where a token stands in the string that the user wrote."""

    text: str
    start: int
    end: int

    def error(self, problem: str) -> UserError:
        first = max(0, self.start - 45)
        token = self.text[self.start : min(self.end, self.start + 45)]
        excerpt = self.text[first : self.start + 60]
        marker = " " * (self.start - first) + "^" * max(1, len(token))
        return UserError(f"{token + ': ' if token else ''}{problem}\n  {excerpt}\n  {marker}")


@dataclass(frozen=True)
class Layer:
    kind: str
    options: Mapping[str, Any]
    origin: Origin = field(compare=False, repr=False)
    branches: tuple["Chain", ...] = ()
    marked: bool = False  # stands inside { }, which choose the levels for cross links
    relu: bool = False  # whether one follows, by the `relu` option or by the usual rule

    def __getitem__(self, option: str) -> Any:
        return self.options[option]

    @property
    def is_own(self) -> bool:
        return "." in self.kind

    def with_options(self, **options: Any) -> "Layer":
        return replace(self, options={**self.options, **options})


Chain = tuple[Layer, ...]


def walk(chain: Chain) -> Iterator[Layer]:
    for layer in chain:
        yield layer
        for branch in layer.branches:
            yield from walk(branch)
