"""Errors and durations, as people read them."""

import re

from shufflenode.errors import UserError, near_names


def explain(error: BaseException) -> str | None:
    """Give a short message for bad input or a fault of the machine, and None for a bug."""
    library = type(error).__module__.partition(".")[0]
    if library in ("hydra", "omegaconf"):
        return _explain_hydra(error)
    if isinstance(error, OSError):
        return f"{error.filename}: {error.strerror}" if error.filename else str(error)
    if isinstance(error, UserError) or library == "yaml":
        return str(error)
    if isinstance(error, UnicodeDecodeError):
        return "a config file is not UTF-8 text: save it as UTF-8"
    return None


def _explain_hydra(error: BaseException) -> str:
    from shufflenode.settings.locations import CONF
    from shufflenode.settings.schema import Config

    message = (str(error) or str(error.__cause__)).strip().partition("\n")[0]
    if missing := getattr(error, "missing_cfg_file", None):
        group, _, name = missing.partition("/")
        files = sorted((CONF / group).rglob("*.yaml"))
        known = [path.relative_to(CONF / group).with_suffix("").as_posix() for path in files]
        return f"no {group} {name!r}; {near_names(name, known)}" if known else message
    if unknown := re.match(r"Could not override '([^']*)'", message):
        return f"no setting {unknown[1]!r}; {near_names(unknown[1], Config.__struct_fields__)}"
    if several := re.match(r"Ambiguous value for argument (.*)", message):
        return f"{several[1]} has several values: sweep with `shufflenode train -m`"
    if "@experiment" in message:
        return f"{message} Does the file start with `# @package _global_`?"
    if override := getattr(error, "override", None):
        return f"cannot read {override!r}: settings are written key=value"
    return message


def spell_duration(seconds: float) -> str:
    for unit, length in (("days", 86_400), ("h", 3600), ("min", 60)):
        if seconds >= 2 * length:
            return f"{seconds / length:.{0 if seconds >= 10 * length else 1}f} {unit}"
    return f"{seconds:.0f} s"
