"""Overrides as people type them -> overrides as Hydra's grammar wants them."""

import re
from collections.abc import Iterable, Sequence

from shufflenode.errors import UserError

FOLDER_KEYS = {"data_dir", "cache_dir", "runs_dir", "results_dir"}
PATH_KEYS = FOLDER_KEYS | {"dataset.path", "dataset.pictures"}
TEXT_KEYS = re.compile(r"dataset\.(columns\.\w+|splits\.(train|val|test))")
# These change where and how a run is made, never its settings.
NEUTRAL_KEYS = PATH_KEYS | {"seed", "trainer", "hydra", "logger", "callbacks"}


def key_of(override: str) -> str:
    return override.partition("=")[0].lstrip("+~")


def last_of_each(overrides: Iterable[str]) -> list[str]:
    """Of two overrides for one key, the later wins."""
    return list({key_of(text): text for text in overrides}.values())


def section_of(override: str) -> str:
    return re.split(r"[./@]", key_of(override))[0]


def is_neutral(override: str) -> bool:
    return key_of(override) in NEUTRAL_KEYS or section_of(override) in NEUTRAL_KEYS


def quote(argument: str) -> str:
    """Add the second layer of quotes that architectures, patterns and paths need."""
    name, equals, value = argument.partition("=")
    key = key_of(argument)
    if re.search("[\ud800-\udfff]", argument):
        raise UserError(f"{argument!a} is not UTF-8 text: rename the file or folder")
    if not equals or value == "null" or value.startswith(("'", '"')):
        return argument
    if key in PATH_KEYS or TEXT_KEYS.fullmatch(key):
        return f"{name}={quoted(value)}"
    if key in ("arch", "sites", "also"):
        return f"{name}={','.join(quoted(' '.join(part.split())) for part in _alternatives(value))}"
    return argument


def quoted(text: str) -> str:
    from hydra.core.override_parser.types import Quote, QuotedString

    return QuotedString(text, Quote.single).with_quotes()


def _alternatives(value: str) -> Iterable[str]:
    """Split at the commas outside brackets, which separate a sweep's values."""
    depth = start = 0
    for position, character in enumerate(value):
        depth += (character in "([") - (character in ")]")
        if character == "," and depth == 0:
            yield value[start:position]
            start = position + 1
    yield value[start:]


def variant_of(overrides: Iterable[str]) -> tuple[str, ...]:
    """Keep the overrides that make a table a variant; every table names its budget anyway."""
    return tuple(text for text in overrides if not is_neutral(text) and key_of(text) != "budget")


def split_names(arguments: Sequence[str]) -> tuple[list[str], list[str]]:
    """Separate bare names, such as tables, from key=value overrides."""
    return [text for text in arguments if "=" not in text], [text for text in arguments if "=" in text]
