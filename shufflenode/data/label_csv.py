"""A CSV of file and label, as spreadsheets save it."""

import csv
import os
import re
import unicodedata
from collections import defaultdict
from io import StringIO
from itertools import islice
from pathlib import Path

from shufflenode.data.contents import Labelled, Picture
from shufflenode.data.listing import entries, is_image_name, loose_images
from shufflenode.data.split_names import assign_splits, could_be_split, ignored, not_understood, plain_split
from shufflenode.errors import UserError, some_of
from shufflenode.settings.schema import Columns, Dataset, SplitNames

HEADINGS = {
    "file": {"file", "filename", "filepath", "path", "image", "imagepath", "imagename", "img"},
    "label": {"label", "class", "classname", "category", "target"},
    "split": {"split", "set", "subset", "partition", "usage", "phase"},
}
NO_SPLIT_COLUMN = "none"
HEADER_SEARCH_ROWS = 20
MOST_SPLITS = 12
# What spreadsheets, R, pandas and databases write for a missing value.
MISSING = re.compile(r"|#(N/A|NV|[A-Z/0]+[!?])|[Nn]/[Aa]|NA|<NA>|NaN|nan|NULL|null|None")
INVISIBLE = re.compile("[\u00ad\u200b\u200e\u200f\u2060\ufeff]")
NARROW = {wide: wide - 0xFEE0 for wide in range(0xFF01, 0xFF5F)}  # East Asian keyboards' full-width ASCII
Row = tuple[int, list[str]]


def read_rows(path: Path, dataset: Dataset, unread: list[str], whole: bool = False) -> dict[str, Labelled]:
    """With `whole`, the file lists a single split, which its folder names."""
    delimiter, header, columns, rows = _read(path, dataset.columns)
    files = _Files(path.parent / Path(dataset.pictures or "").expanduser())
    _check_no_row_is_swallowed(path, rows, delimiter, files)
    split_of = {} if whole else _splits(path, header, columns, rows, dataset)
    unread += [f"the column {name}" for place, name in enumerate(header) if name and place not in columns.values()]
    splits: dict[str, dict[Picture, str]] = defaultdict(dict)
    labels: dict[Picture, str] = {}
    spellings: dict[str, str] = {}
    for line, cells in rows:
        where = f"{path}, line {line}"
        if (split := split_of.get(cells[columns["split"]]) if split_of else "train") is None:
            continue
        if not (file := files.find(name := cells[columns["file"]], where)):
            raise UserError(f"{where}: no file {name!r} in {files.folder}; dataset.pictures= names another folder")
        label = _label(cells[columns["label"]], spellings, where)
        if labels.setdefault(picture := Picture(file), label) != label:
            raise UserError(f"{where}: {name} is listed earlier with another label")
        splits[split][picture] = label
    if not labels:
        raise UserError(f"{path} lists no images")
    folders = sorted({Path(picture.path).parent for picture in labels})
    unread += [file for folder in folders for file in loose_images(folder) if Picture(_tidy(file)) not in labels]
    return {split: list(labelled.items()) for split, labelled in splits.items()}


def has_split_column(path: Path) -> bool:
    if path.suffix.lower() not in (".csv", ".tsv"):
        return False
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        return bool(_places(re.split("[,;\t|]", file.readline(10_000)), Columns())["split"])


def _tidy(path: str | Path) -> str:
    return os.path.normpath(path)


class _Files:
    """Finds a picture by its name, with or without the extension, in either Unicode form."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._listings: dict[Path, dict[str, list[str]]] = {}

    def find(self, name: str, where: str = "") -> str | None:
        path = self.folder / name.replace("\\", "/")
        if os.path.isfile(path):  # noqa: PTH113 (Path.is_file raises on a name that is too long)
            return _tidy(path)
        if path.parent not in self._listings:
            listing = self._listings.setdefault(path.parent, defaultdict(list))
            for entry in entries(path.parent) if os.path.isdir(path.parent) else ():  # noqa: PTH112
                composed = unicodedata.normalize("NFC", entry.name)
                for key in (composed, composed.rpartition(".")[0]) if is_image_name(composed) else ():
                    listing[key].append(entry.path)
        found = self._listings[path.parent].get(unicodedata.normalize("NFC", path.name), [])
        if len(found) > 1 and where:
            raise UserError(f"{where}: {name!r} could be {' or '.join(found)}")
        return _tidy(found[0]) if found else None


def _label(text: str, spellings: dict[str, str], where: str) -> str:
    label = unicodedata.normalize("NFC", " ".join(INVISIBLE.sub("", text).split()))
    if MISSING.fullmatch(label):
        raise UserError(f"{where}: the label is empty" + f" ({label} marks a missing value)" * bool(label))
    if any(unicodedata.category(character) == "Cc" for character in label):
        raise UserError(f"{where}: the label {label!r} has a control character")
    likeness = label if len(label) == 1 else re.sub(r"(?<=\d)[.,]00?$", "", label.casefold().rstrip(".,;"))
    if (other := spellings.setdefault(likeness.translate(NARROW), label)) != label:
        raise UserError(f"{where}: {label!r} and {other!r} differ only in case or punctuation, or in width; use one")
    return label


def _splits(
    path: Path, header: list[str], columns: dict[str, int], rows: list[Row], dataset: Dataset
) -> dict[str, str]:
    """Map the values of the split column to splits, if there is such a column."""
    if "split" not in columns:
        for place, name in enumerate(header if dataset.columns.split is None else ()):
            values = {cells[place] for _, cells in rows}
            suspect = could_be_split(name) or any(map(plain_split, values))
            if suspect and place not in columns.values() and 1 < len(values) <= MOST_SPLITS:
                raise UserError(
                    f"{path}: the column {name} could give the split; say dataset.columns.split={name}, "
                    f"or dataset.columns.split={NO_SPLIT_COLUMN}"
                )
        if dataset.splits != SplitNames():
            raise UserError(f"dataset.splits needs a split column in {path}: name it with dataset.columns.split=")
        return {}
    lines = {cells[columns["split"]]: line for line, cells in reversed(rows)}
    assigned = assign_splits(lines, dataset.splits, path)
    if unknown := sorted(
        name for name in lines if name not in assigned and name.casefold() not in ignored(dataset.splits)
    ):
        where = f"{path}, line {lines[unknown[0]]}"
        raise (
            not_understood(where, unknown, "not train, val or test") if unknown[0] else UserError(f"{where}: no split")
        )
    return assigned or {"": "train"}


def _check_no_row_is_swallowed(path: Path, rows: list[Row], delimiter: str, files: _Files) -> None:
    for line, cells in rows:
        later_lines = [text for cell in cells for text in cell.splitlines()[1:]]
        if any(files.find(part.strip(' "')) for text in later_lines for part in text.split(delimiter)):
            raise UserError(f"{path}, line {line}: a quote is never closed, and swallows the rows below it")


def _read(path: Path, given: Columns) -> tuple[str, list[str], dict[str, int], list[Row]]:
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise UserError(f"{path} is not UTF-8 text: save it as CSV UTF-8") from error
    rows: list[Row] = []
    line = 1
    try:
        delimiter, first, header, columns = _layout(text, path, given)
        reader = csv.reader(StringIO(text), delimiter=delimiter, skipinitialspace=True)
        for number, row in enumerate(reader):
            cells = [cell.strip() for cell in row] + [""] * len(header)
            if number >= first and any(cells[len(header) :]):
                raise UserError(f"{path}, line {line}: too many columns; quote values that hold {delimiter!r}")
            if number >= first and any(cells) and cells[: len(header)] != header:
                rows.append((line, cells))
            line = reader.line_num + 1
    except csv.Error as error:
        raise UserError(f"{path}, line {line}: {error}; is a quote never closed?") from error
    return delimiter, header, columns, rows


def _layout(text: str, path: Path, given: Columns) -> tuple[str, int, list[str], dict[str, int]]:
    """Find the delimiter, the first row of data, the header and the columns."""
    widest: list[str] = []
    for delimiter in ",;\t|":
        reader = csv.reader(islice(StringIO(text), HEADER_SEARCH_ROWS), delimiter=delimiter, skipinitialspace=True)
        top = [[cell.strip() for cell in row] for row in reader]
        for number, row in enumerate(top):
            places = _places(row, given)
            if places["file"] and places["label"] and (places["split"] or given.split in (None, NO_SPLIT_COLUMN)):
                if several := next((name for name in places if len(places[name]) > 1), None):
                    rivals = " and ".join(row[place] for place in places[several])
                    raise UserError(f"{path}: {rivals} could each be the {several}; set dataset.columns.{several}=")
                return delimiter, number + 1, row, {name: found[0] for name, found in places.items() if found}
        if top and len(top[0]) == 2 and is_image_name(top[0][0]) and given == Columns():
            return delimiter, 0, ["", ""], {"file": 0, "label": 1}
        widest = max([widest, *top], key=len)
    raise UserError(
        f"{path} has the columns {some_of(widest) or 'of an empty file'}: "
        "say which to read with dataset.columns.file= and dataset.columns.label= (and .split=)"
    )


def _places(row: list[str], given: Columns) -> dict[str, list[int]]:
    def squeezed(name: object) -> str:
        return re.sub(r"[\W_]", "", str(name)).casefold()

    words = [squeezed(cell) for cell in row]
    stated = {name: squeezed(value) for name in HEADINGS if (value := getattr(given, name)) is not None}
    places = {}
    for name, headings in HEADINGS.items():
        wanted = {stated[name]} if name in stated else ({name} & set(words) or headings) - set(stated.values())
        places[name] = [place for place, word in enumerate(words) if word in wanted]
    return places
