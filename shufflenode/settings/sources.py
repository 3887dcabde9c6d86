"""Hydra config sources for a user's folder, and for models that have no YAML."""

import re
from pathlib import Path

from hydra.core.object_type import ObjectType
from hydra.core.plugins import Plugins
from hydra.plugins.config_source import ConfigResult, ConfigSource
from omegaconf import OmegaConf

from shufflenode.errors import UserError


class OwnFolder(ConfigSource):
    """Hydra's own source overlooks `# @package` behind a byte-order mark, a comment or a `---` line."""

    @staticmethod
    def scheme() -> str:
        return "own"

    def _file(self, config_path: str) -> Path:
        return Path(self.path, config_path.removesuffix(".yaml") + ".yaml")

    def load_config(self, config_path: str) -> ConfigResult:
        try:
            text = self._file(config_path).read_text(encoding="utf-8-sig")
        except UnicodeDecodeError as error:
            raise UserError(f"{self._file(config_path)} is not UTF-8 text: save it as UTF-8") from error
        package = re.search(r"^\s*#\s*@package\s+(\S+)", text, re.MULTILINE)
        header = {"package": package[1] if package else None}
        return ConfigResult(self.provider, self.full_path(), OmegaConf.create(text), header)

    def available(self) -> bool:
        return self.is_group("")

    def is_group(self, config_path: str) -> bool:
        return Path(self.path, config_path).is_dir()

    def is_config(self, config_path: str) -> bool:
        return self._file(config_path).is_file()

    def list(self, config_path: str, results_filter: ObjectType | None) -> list[str]:
        paths = list(Path(self.path, config_path).iterdir())
        groups = [path.name for path in paths if path.is_dir() and results_filter != ObjectType.CONFIG]
        return sorted(groups + [p.stem for p in paths if p.suffix == ".yaml" and results_filter != ObjectType.GROUP])


class LibraryModels(ConfigSource):
    """Searched last, so that any other `model=` names a torchvision, timm or own network."""

    @staticmethod
    def scheme() -> str:
        return "library"

    def load_config(self, config_path: str) -> ConfigResult:
        content = OmegaConf.create({"model": {"library": config_path.removeprefix("model/").removesuffix(".yaml")}})
        return ConfigResult(self.provider, self.full_path(), content, {"package": "_global_"})

    def available(self) -> bool:
        return True

    def is_group(self, config_path: str) -> bool:
        return False

    def is_config(self, config_path: str) -> bool:
        return config_path.startswith("model/")

    def list(self, config_path: str, results_filter: ObjectType | None) -> list[str]:
        return []


def register_with_hydra() -> None:
    for source in (OwnFolder, LibraryModels):
        Plugins.instance().register(source)
