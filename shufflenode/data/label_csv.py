"""A CSV of file and label, as spreadsheets save it."""

import csv
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from io import StringIO
from itertools import islice
from pathlib import Path

from shufflenode.data.contents import Contents, Picture
from shufflenode.data.folders import SPLIT_NAMES, Labelled, is_image_name, to_contents
from shufflenode.errors import UserError

HEADINGS = {
    "file": {"file", "filename", "filepath", "path", "image", "imagepath", "imagename", "img"},
    "label": {"label", "class", "classname", "category", "target"},
    "split": {"split", "set", "subset"},
}
HEADER_SEARCH_ROWS = 20


def read_label_csv(path: Path) -> Contents:
    splits: dict[str, Labelled] = defaultdict(list)
    seen: dict[Path, tuple[str, str]] = {}
    spellings: dict[str, str] = {}
    for line, row in _rows(path):
        where = f"{path}, line {line}"
        file = path.parent / row["file"].replace("\\", "/")
        label = re.sub(r"^(\d+)[.,]0+$", r"\1", unicodedata.normalize("NFKC", " ".join(row["label"].split())))
        split = SPLIT_NAMES.get(row.get("split", "train").lower())
        if not file.is_file():
            raise UserError(f"{where}: no file {row['file']!r}; paths start from the CSV's folder")
        if not label:
            raise UserError(f"{where}: the label is empty")
        if not split:
            raise UserError(f"{where}: the split must be train, val or test, not {row['split']!r}")
        if any(unicodedata.category(character) == "Cc" for character in label):
            raise UserError(f"{where}: the label {label!r} has a control character")
        if (other := spellings.setdefault(label.casefold().rstrip(".,;"), label)) != label:
            raise UserError(f"{where}: {label!r} and {other!r} differ only in case or punctuation; use one")
        if file not in seen:
            splits[split].append((Picture(str(file)), label))
        if seen.setdefault(file, (label, split)) != (label, split):
            raise UserError(f"{where}: {row['file']} is listed earlier with another label or split")
    if not seen:
        raise UserError(f"{path} lists no images")
    return to_contents(splits, path)


def _rows(path: Path) -> Iterator[tuple[int, dict[str, str]]]:
    try:
        text = path.read_text(encoding="utf-8-sig")
        delimiter, first, columns, width = _layout(text, path)
        reader = csv.reader(StringIO(text), delimiter=delimiter, skipinitialspace=True)
        for row in islice(reader, first, None):
            cells = [cell.strip() for cell in row] + [""] * width
            if any(cells[width:]):
                raise UserError(
                    f"{path}, line {reader.line_num}: too many columns; quote values that hold {delimiter!r}"
                )
            if any(cells) and _columns(row) != columns:
                yield reader.line_num, {name: cells[place] for name, place in columns.items()}
    except UnicodeDecodeError as error:
        raise UserError(f"{path} is not UTF-8 text: save it as CSV UTF-8") from error
    except csv.Error as error:
        raise UserError(f"{path}: {error}") from error


def _layout(text: str, path: Path) -> tuple[str, int, dict[str, int], int]:
    """Find the delimiter, the first row of data, the columns and their number."""
    for delimiter in ",;\t|":
        top = list(islice(csv.reader(StringIO(text), delimiter=delimiter, skipinitialspace=True), HEADER_SEARCH_ROWS))
        for number, row in enumerate(top):
            if {"file", "label"} <= _columns(row, path).keys():
                return delimiter, number + 1, _columns(row), len(row)
        if top and len(top[0]) == 2 and is_image_name(top[0][0].strip()):
            return delimiter, 0, {"file": 0, "label": 1}, 2
    raise UserError(f"{path} needs a header row with columns named file and label")


def _columns(row: list[str], header_of: Path | None = None) -> dict[str, int]:
    words = [re.sub(r"[\W_]", "", cell).lower() for cell in row]
    columns = {}
    for name, headings in HEADINGS.items():
        places = [i for i, word in enumerate(words) if word == name]
        places = places or [i for i, word in enumerate(words) if word in headings]
        if header_of and len(places) > 1:
            raise UserError(f"{header_of}: {' and '.join(row[i] for i in places)} could each be the {name} column")
        if places:
            columns[name] = places[0]
    return columns
