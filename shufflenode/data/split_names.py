"""Which split a folder, an array or a value in a column stands for."""

import re
from collections.abc import Iterable
from unicodedata import normalize

from shufflenode.errors import UserError, near_names, some_of
from shufflenode.settings.schema import SplitNames

SPLITS = ("train", "val", "test")
SPLIT_WORDS = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("val", "valid", "validation"), "val"),
    **dict.fromkeys(("test", "testing"), "test"),
}
FILLER_WORDS = {"set", "sets", "data", "dataset", "images", "imgs", "split", "seg"}
# These surely mean some split, but only their author knows which.
VAGUE_WORDS = {"eval", "evaluation", "dev", "holdout", "heldout", "fold", "kfold", "split", "partition"}


def words_of(name: str) -> list[str]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=^[XY])(?=[A-Z]?[a-z])", " ", normalize("NFKC", name)).lower()
    return re.findall(r"[^\W\d_]+", re.sub(r"(train|training|test|testing|val|valid)(set|data)\b", r"\1 \2", spaced))


def plain_split(name: str) -> str | None:
    words = [word for word in words_of(name) if word not in FILLER_WORDS]
    return SPLIT_WORDS.get(words[0]) if len(words) == 1 else None


def could_be_split(name: str) -> bool:
    return any(word in SPLIT_WORDS or word in VAGUE_WORDS for word in words_of(name))


def ignored(given: SplitNames) -> set[str]:
    return {str(name).casefold() for name in (given.ignore if isinstance(given.ignore, tuple) else [given.ignore])}


def assign_splits(names: Iterable[str], given: SplitNames, origin: object) -> dict[str, str]:
    """Map the names that are understood to their splits. What the settings say goes first."""
    names = [name for name in names if name.casefold() not in ignored(given)]
    stated = {str(name).casefold(): split for split in SPLITS if (name := getattr(given, split)) is not None}
    if absent := sorted(stated.keys() - {name.casefold() for name in names}):
        raise UserError(f"{origin} has no split named {absent[0]!r}; {near_names(absent[0], names) if names else ''}")
    guessed = {name: split for name in names if (split := plain_split(name)) and split not in stated.values()}
    return guessed | {name: stated[name.casefold()] for name in names if name.casefold() in stated}


def one_name_each(assigned: dict[str, str], origin: object) -> dict[str, str]:
    by_split = {split: name for name, split in assigned.items()}
    if rivals := [name for name, split in assigned.items() if by_split[split] != name]:
        raise not_understood(origin, [rivals[0], by_split[assigned[rivals[0]]]], "they would be the same split")
    return by_split


def not_understood(origin: object, names: list[str], why: str, other_way: str = "") -> UserError:
    return UserError(
        f"{origin}: cannot tell what to do with {some_of(names)} ({why}). Say which is which, as in "
        f"dataset.splits.test={names[-1]} (also .train, .val) or dataset.splits.ignore={names[-1]}{other_way}"
    )
