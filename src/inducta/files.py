"""Write files whole or not at all, and run a user's Python file."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import util
from pathlib import Path
from types import ModuleType


@contextmanager
def writing(path: Path) -> Iterator[Path]:
    """Yield a draft beside `path` that takes its place only if the block succeeds.

    The draft keeps the suffix, so libraries can still infer the format from it.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.stem}.{os.getpid()}{path.suffix}")
    try:
        yield draft
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    """Write UTF-8 text with the same line ends on every system."""
    with writing(path) as draft:
        draft.write_text(text, encoding="utf-8", newline="")


def run_file(path: Path) -> ModuleType:
    """Run a .py file as a module of its own."""
    spec = util.spec_from_file_location(f"inducta_file_{path.stem}", path)
    assert spec
    module = sys.modules[spec.name] = util.module_from_spec(spec)
    # Cached bytecode would miss an edit of the same length within the same second.
    exec(compile(path.read_bytes(), path, "exec"), vars(module))
    return module
