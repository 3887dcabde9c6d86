"""What the commands' arguments have in common."""

from argparse import ArgumentParser, Namespace, RawDescriptionHelpFormatter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import msgspec

from shufflenode.errors import UserError
from shufflenode.settings.overrides import key_of, quote


def new_parser(command: str, description: str | None) -> ArgumentParser:
    return ArgumentParser(
        f"shufflenode {command}", description=description, formatter_class=RawDescriptionHelpFormatter
    )


def parse_with_overrides(parser: ArgumentParser, arguments: Sequence[str]) -> Namespace:
    parser.add_argument("overrides", nargs="*", metavar="KEY=VALUE", help="Hydra overrides")
    parser.add_argument("--config-dir", "-cd", type=Path, help="a folder with your own cells and tables")
    options = parser.parse_intermixed_args(arguments)
    options.overrides = [quote(text) for text in options.overrides]
    return options


def add_trust_option(parser: ArgumentParser) -> None:
    parser.add_argument("--trust-code", action="store_true", help="import the own layers or network that a run names")


def take_option(overrides: list[str], key: str, kind: Any, default: Any) -> Any:
    """Remove a `key=value` that is meant for the command rather than for Hydra."""
    for text in [text for text in overrides if key_of(text) == key]:
        overrides.remove(text)
        try:
            default = msgspec.convert(text.partition("=")[2], kind, strict=False)
        except msgspec.ValidationError as error:
            raise UserError(f"bad setting {text}: {error}") from error
    return default
