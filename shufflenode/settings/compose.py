"""YAML and overrides -> a Request, through Hydra's compose API."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from hashlib import sha256
from importlib.metadata import version
from itertools import islice
from pathlib import Path
from typing import Any

import msgspec
import yaml

from shufflenode.errors import UserError, near_names
from shufflenode.files import write_atomically
from shufflenode.hashing import digest
from shufflenode.settings.conversion import Composed, summarise, to_request
from shufflenode.settings.locations import CONF, user_cache
from shufflenode.settings.overrides import key_of, quoted, section_of
from shufflenode.settings.schema import HydraChoices, Request

SEARCH_PATH = "hydra.searchpath"
MOST_FILES = 5000


class Composer:
    """With `cached`, what was composed before from the very same files is read from the user's cache."""

    def __init__(self, config_dir: Path | None = None, cached: bool = False) -> None:
        if config_dir and not config_dir.is_dir():
            raise UserError(f"no config folder {config_dir}")
        self.config_dir, self.cached = config_dir, cached
        self.folders = [CONF, config_dir.resolve()] if config_dir else [CONF]
        self.groups = {path.name for folder in self.folders for path in folder.iterdir() if path.is_dir()}
        self._composed: dict[tuple[str, ...], Composed] = {}
        self._resolved: dict[str, Any] = {}
        for shipped in CONF.rglob("*.yaml") if config_dir else ():
            if (own := self.folders[1] / shipped.relative_to(CONF)).exists() and not own.samefile(shipped):
                raise UserError(f"{own} has the name of a shipped file, which Hydra would read instead: rename it")

    def compose(self, overrides: Sequence[str], placeholder: bool = False) -> Request:
        """With `placeholder`, for a command that may never read data, the data set may be left unnamed."""
        composed = self._compose(self.completed(overrides))
        if placeholder and not composed.choices.get("dataset") and "name" not in composed.values.get("dataset", ()):
            composed = self._compose(self.completed(["dataset=custom", *overrides]))
        self._check_model_is_used(overrides, composed)
        return to_request(composed, overrides)

    def completed(self, overrides: Sequence[str]) -> list[str]:
        """Add the group choices that follow from a value, which a defaults list cannot see."""
        composed = self._compose(overrides)
        unchosen = composed.choices.get("recipe") == "default" and "recipe" not in map(key_of, overrides)
        return [*overrides, *["recipe=finetune"] * (unchosen and composed.values.get("pretrained") is True)]

    def for_hydra(self, overrides: Sequence[str]) -> list[str]:
        """Add our sources, and let a setting be given whether or not a YAML lists it: the schema checks its name."""
        given = [text.partition("=")[2].strip("[]") for text in overrides if key_of(text) == SEARCH_PATH]
        paths = [*(quoted(f"own://{folder}") for folder in self.folders[1:]), *given[-1:], "'library://models'"]
        settings = ["++" * self._sets_a_value(text) + text for text in overrides if key_of(text) != SEARCH_PATH]
        return [f"{SEARCH_PATH}=[{','.join(filter(None, paths))}]", *settings]

    def _sets_a_value(self, override: str) -> bool:
        plain = re.match(r"[\w.]+=", override)
        return bool(plain) and key_of(override) not in self.groups and section_of(override) != "hydra"

    def sets_hydra(self, choices: HydraChoices) -> bool:
        return choices.others != self._compose([], cached=True).hydra.others

    @contextmanager
    def hydra(self) -> Iterator[None]:
        """Initialise Hydra, and leave it as it was found, since the caller may be a Hydra application."""
        from hydra import initialize_config_dir
        from hydra.core.global_hydra import GlobalHydra
        from hydra.core.hydra_config import HydraConfig

        from shufflenode.settings.sources import register_with_hydra

        register_with_hydra()
        outer, outer_config = GlobalHydra.instance().hydra, HydraConfig.instance().cfg
        GlobalHydra.instance().clear()
        try:
            with self.wording_errors(), initialize_config_dir(str(CONF)):
                yield
        finally:
            GlobalHydra.instance().hydra, HydraConfig.instance().cfg = outer, outer_config

    @contextmanager
    def wording_errors(self) -> Iterator[None]:
        from hydra.errors import HydraException, MissingConfigException, OverrideParseException
        from omegaconf.errors import OmegaConfBaseException

        try:
            yield
        except OverrideParseException as error:
            raise UserError(f"cannot read {error.override!r}: settings are written key=value") from error
        except yaml.YAMLError as error:
            raise UserError(str(error)) from error
        except (HydraException, OmegaConfBaseException) as error:
            message = (str(error) or str(error.__cause__)).strip().partition("\n")[0]
            if isinstance(error, MissingConfigException) and error.missing_cfg_file:
                group, _, name = error.missing_cfg_file.partition("/")
                files = [(f / group, path) for f in self.folders for path in sorted((f / group).rglob("*.yaml"))]
                known = [path.relative_to(folder).with_suffix("").as_posix() for folder, path in files]
                message = f"no {group} {name!r}; {near_names(name, known)}" if known else message
            raise UserError(message + self._unmarked_cell_hint()) from error

    def _unmarked_cell_hint(self) -> str:
        cells = (path for folder in self.folders[1:] for path in folder.glob("experiment/**/*.yaml"))
        unmarked = next((path for path in cells if b"@package" not in path.read_bytes()), None)
        return f" (should {unmarked} start with `# @package _global_`?)" if unmarked else ""

    def _compose(self, overrides: Sequence[str], cached: bool = False) -> Composed:
        key = tuple(overrides)
        if key in self._composed:
            return self._composed[key]
        cached = (cached or self.cached) and SEARCH_PATH not in map(key_of, overrides) and bool(self._files_hash)
        path = user_cache() / "composed" / f"{digest(self._files_hash, key)}.json" if cached else None
        with suppress(OSError, msgspec.DecodeError):
            if path:
                return self._composed.setdefault(key, msgspec.json.decode(path.read_bytes(), type=Composed))
        composed, sources = self._ask_hydra(overrides)
        # A resolver such as ${oc.env:X}, or a plug-in's configs, can change with no change to our files.
        if path and not any(":" in text for text in composed.references) and sources == len(self.folders) + 3:
            content = msgspec.json.encode(composed)
            with suppress(OSError):
                if msgspec.json.decode(content, type=Composed) == composed:
                    write_atomically(path, content, durable=False)
        return self._composed.setdefault(key, composed)

    def _ask_hydra(self, overrides: Sequence[str]) -> tuple[Composed, int]:
        from hydra import compose
        from hydra.core.hydra_config import HydraConfig
        from hydra.core.override_parser.overrides_parser import OverridesParser

        with self.hydra():
            for override in OverridesParser.create().parse_overrides(list(overrides)):
                if override.is_sweep_override():
                    raise UserError(f"{override.input_line} has several values: sweep with `shufflenode train -m`")
            config = compose("config", self.for_hydra(overrides), return_hydra_config=True)
            job = config.hydra.job  # a config that reads these goes to Hydra's own application, which knows them
            config.hydra.runtime.output_dir, job.num, job.id = str(Path.cwd()), 0, "0"
            HydraConfig.instance().set_config(config)
            return summarise(config, config.hydra, self._resolved), len(config.hydra.runtime.config_sources)

    @cached_property
    def _files_hash(self) -> str | None:
        """Give nothing for a config folder that holds so much else that walking it would cost more than it saves."""
        if len(files := list(islice(_files_under(self.folders), MOST_FILES))) == MOST_FILES:
            return None
        whole = sha256(version("hydra-core").encode())
        for path in (*sorted(f for f in files if f.suffix == ".yaml"), *sorted(Path(__file__).parent.glob("*.py"))):
            whole.update(os.fsencode(path) + sha256(path.read_bytes()).digest())
        return whole.hexdigest()

    def _check_model_is_used(self, overrides: Sequence[str], composed: Composed) -> None:
        """A cell's own `arch` is merged after the model's, and would win in silence."""
        keys = set(map(key_of, overrides))
        if "model" not in keys or "arch" in keys or not (cell := composed.choices.get("experiment")):
            return
        model = composed.choices["model"]
        named = self._compose([f"model={model}"]).values["arch"]
        if named not in (None, composed.values["arch"]):
            without = self._compose([text for text in overrides if key_of(text) != "model"])
            if without.choices["model"] != model:
                raise UserError(f"{cell} writes out its own network, so model={model} would not be trained: add arch=")


def _files_under(folders: list[Path]) -> Iterator[Path]:
    for parent, _, names in (found for folder in folders for found in os.walk(folder, followlinks=True)):
        yield from (Path(parent, name) for name in names)
