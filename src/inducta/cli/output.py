"""What commands print: an answer on standard output, progress on standard error."""

import json
import re
import shutil
import sys
import textwrap
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from inducta.display import Block, Result, as_text, plain
from inducta.tables import omissions

_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")


def print_blocks(blocks: Iterable[Block]) -> None:
    """Print paragraphs, wrapped to the terminal, and tables; then what files had left out."""
    blocks = list(blocks)
    said = " ".join(block for block in blocks if isinstance(block, str))
    blocks += [str(note) for note in omissions.take() if str(note) not in said]
    width = min(shutil.get_terminal_size((100, 24)).columns, 100)

    def wrap(text: str) -> str:
        lines = text.split("\n")
        options: dict[str, Any] = {"break_long_words": False, "break_on_hyphens": False}
        return "\n".join(textwrap.fill(line, width, **options) for line in lines)

    text = as_text(wrap(block) if isinstance(block, str) else block for block in blocks)
    print(_CONTROL.sub(" ", text))


def print_json(answer: Any) -> None:
    """Print one object. Frames become lists of rows; a missing or infinite number is null."""
    answer = plain(answer)
    if notes := plain(omissions.take()):
        own = answer.get("left_out", [])
        answer["left_out"] = [note for note in notes if note not in own] + own
    print(json.dumps(answer, allow_nan=False, default=str))


def print_result(result: Result, *, as_json: bool) -> None:
    """Print a result as one JSON object, or as its summary."""
    if as_json:
        print_json(result)
    else:
        print_blocks(result.summary())


@contextmanager
def progress(label: str) -> Iterator[Callable[[int, int], None]]:
    """Show a bar while the block runs, and yield `update(done, total)`."""
    if not sys.stderr.isatty():
        print(f"{label}…", file=sys.stderr)
        yield lambda done, total: None
        return

    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task(escape(label), total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)
