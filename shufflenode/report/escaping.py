"""Keeping users' text as text in Markdown, LaTeX and spreadsheets."""

import re

LATEX = str.maketrans(
    {
        **{character: f"\\{character}" for character in "&%$#_{}"},
        **{character: f"{{{character}}}" for character in "[]*"},  # after \\ they would be its arguments
        "\\": r"\textbackslash{}",
        "^": r"\^{}",
        "~": r"\textasciitilde{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "±": r"$\pm$",
    }
)


def latex(text: str) -> str:
    quoted = re.sub(r'"([^"]*)"', r"``\1''", " ".join(text.split()))
    return quoted.replace('"', "''").translate(LATEX)


def markdown(text: str) -> str:
    return re.sub(r"([\\`*_\[\]|#])", r"\\\1", " ".join(text.split())).replace("&", "&amp;").replace("<", "&lt;")


def inert(value: object) -> object:
    """Keep a spreadsheet from reading a label as a formula."""
    if isinstance(value, str) and value.startswith(("=", "+", "-", "@", "\t", "\r")):
        return value if re.fullmatch(r"[-+][\d.]+", value) else f"'{value}"
    return float(f"{value:.8g}") if isinstance(value, float) else value
