"""The folders that commands write: always new, and whole or not at all."""

import errno
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path

from inducta.errors import InputError


def dated(parent: Path, kind: str) -> Path:
    """A folder in `parent` that does not exist yet, named by the time and by `kind`."""
    name = f"{datetime.now():%Y-%m-%d-%H%M%S}-{kind}"
    out, copy = parent / name, 1
    while out.exists():
        copy += 1
        out = out.with_name(f"{name}-{copy}")
    return out


def require_new(out: Path) -> None:
    """Refuse all but a folder that is empty or does not exist."""
    if out.exists() and (out.is_file() or any(out.iterdir())):
        raise InputError(f"{out} exists and is not an empty folder. Choose another with --out.")


@contextmanager
def new_folder(out: Path, *, last: str = "") -> Iterator[Path]:
    """Yield a draft whose files move to `out` if the block succeeds, the file `last` at the end."""
    require_new(out)
    made, draft = not out.exists(), out / f".draft.{os.getpid()}"
    try:
        draft.mkdir(parents=True)
        yield draft
        for path in sorted(draft.iterdir(), key=lambda path: path.name == last):
            path.rename(out / path.name)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno else error
        full = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
        remedy = "Make room, or choose" if full else "Choose"
        raise InputError(
            f"Cannot write {out}: {cause}. {remedy} another folder with --out."
        ) from None
    finally:
        shutil.rmtree(draft, ignore_errors=True)
        if made and out.exists() and not any(out.iterdir()):
            out.rmdir()
