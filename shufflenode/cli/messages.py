"""Errors and durations, as people read them."""

import re

from shufflenode.errors import UserError, near_names


def explain(error: BaseException) -> str | None:
    """Give a short message for bad input or a fault of the machine, and None for a bug."""
    library = type(error).__module__.partition(".")[0]
    if isinstance(error, OSError):
        return f"{error.filename}: {error.strerror}" if error.filename else str(error)
    if isinstance(error, UserError) or library == "yaml":
        return str(error)
    if isinstance(error, UnicodeDecodeError):
        return "a config file is not UTF-8 text: save it as UTF-8"
    if library not in ("hydra", "omegaconf"):
        return None
    message = str(error) or str(error.__cause__)
    if unknown := re.match(r"Could not override '([^']*)'", message):
        from shufflenode.settings.schema import Config

        return f"no setting {unknown[1]!r}; {near_names(unknown[1], Config.__struct_fields__)}"
    if override := getattr(error, "override", None):
        return f"cannot read {override!r}: settings are written key=value"
    first = message.strip().partition("\n")[0]
    missing, options = getattr(error, "missing_cfg_file", None), getattr(error, "options", None)
    return f"{first}; {near_names(missing.rpartition('/')[2], options)}" if missing and options else first


def spell_duration(seconds: float) -> str:
    for unit, length in (("days", 86_400), ("h", 3600), ("min", 60)):
        if seconds >= 2 * length:
            return f"{seconds / length:.{0 if seconds >= 10 * length else 1}f} {unit}"
    return f"{seconds:.0f} s"
