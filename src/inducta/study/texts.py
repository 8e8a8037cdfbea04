"""The words that participants see, by language.

The page's own are in templates/texts.LANGUAGE.toml, and a task's lie beside its module, as
task.LANGUAGE.toml. A study's texts.toml replaces both.
"""

import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from inducta.errors import InputError

PLACEHOLDER = re.compile(r"\{(\w+)\}")


def fill(text: str, values: Mapping[str, Any]) -> str:
    """Put each value in place of its {name}. Other braces stay as they are."""
    return PLACEHOLDER.sub(lambda found: str(values.get(found[1], found[0])), text)


def one_line(text: str) -> str:
    """The key under which a text of study.toml has its translation."""
    return " ".join(text.split())


def read_text(path: Path) -> str:
    """A file that a researcher has edited."""
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{path} is not in UTF-8. Save it again in that encoding.") from None
    except FileNotFoundError:
        raise InputError(f"{path} is missing.") from None


def read_toml(path: Path) -> dict[str, Any]:
    """The tables of a file that a researcher has edited."""
    try:
        return tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not valid TOML: {error}.") from None


def translation(beside: Path, language: str) -> Path | None:
    """The file of texts that goes with `beside`, in a language such as de or de-CH."""
    paths = (beside.with_suffix(f".{tag}.toml") for tag in (language, language.split("-")[0]))
    return next((path for path in paths if path.is_file()), None)


def shipped(beside: Path, language: str) -> dict[str, Any]:
    """The content of that file, or nothing."""
    path = translation(beside, language)
    return read_toml(path) if path else {}
