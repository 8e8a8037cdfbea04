"""A SQLite database as files: the main one, its write-ahead log (-wal) and the log's index."""

import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

from inducta.errors import InputError

OLDEST = (3, 35)
"""The first SQLite with RETURNING."""


def beside(path: Path, suffix: str) -> Path:
    """The database's "-wal" or "-shm" file."""
    real = path.resolve()
    return real.with_name(real.name + suffix)


def is_writable(path: Path) -> bool:
    """Whether SQLite may write the file, and make its log beside it."""
    return os.access(path, os.W_OK) and os.access(path.resolve().parent, os.W_OK)


def require_version() -> None:
    """Refuse a SQLite on which the server would start, and then fail to store anyone."""
    if sqlite3.sqlite_version_info < OLDEST:
        raise InputError(
            f"This Python has SQLite {sqlite3.sqlite_version}, and a study needs "
            f"{OLDEST[0]}.{OLDEST[1]} or later. Use a newer Python, such as one from uv or "
            "conda-forge, or set database to a postgresql:// URL."
        )


def _inspect(path: Path) -> closing[sqlite3.Connection]:
    """A connection that leaves the files as they are.

    On closing, one that may write merges the log into the main file, even another database's log.
    One that may not write leaves an empty log behind where there was none.
    """
    mode = "ro" if beside(path, "-wal").exists() else "rw"
    return closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode={mode}", uri=True, timeout=10))


def find_damage(path: Path) -> str | None:
    """The first sign that the database is damaged, or None if there is none."""
    try:
        with _inspect(path) as db:
            (verdict,) = db.execute("PRAGMA integrity_check(1)").fetchone()
            if verdict != "ok":
                return verdict.splitlines()[-1]
            orphan = db.execute("PRAGMA foreign_key_check").fetchone()
            return orphan and f"a row of {orphan[0]} has no row in {orphan[2]}"
    except sqlite3.DatabaseError as error:
        if error.sqlite_errorcode & 0xFF in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
            return str(error)
        raise


def is_in_use(path: Path) -> bool:
    """Whether another connection has the database open. If none has, its log is merged into it."""
    try:
        with closing(sqlite3.connect(path, timeout=0)) as db:
            db.execute("PRAGMA locking_mode = EXCLUSIVE")
            db.execute("BEGIN EXCLUSIVE")
    except sqlite3.DatabaseError as error:
        return error.sqlite_errorcode & 0xFF == sqlite3.SQLITE_BUSY
    return False


def copy_files(source: Path, target: Path) -> None:
    """Copy the main file and its log byte for byte, readable by their owner alone."""
    for old, new in [(source, target), (beside(source, "-wal"), beside(target, "-wal"))]:
        if old.exists():
            new.touch(mode=0o600)
            shutil.copyfile(old, new)


def copy(source: Path, target: Path) -> None:
    """Copy the database as it stands at one moment, even if it is in use or on a read-only disk."""
    # Without the log's index nobody has the database open, and SQLite cannot open it read-only.
    if not is_writable(source) and not beside(source, "-shm").exists():
        copy_files(source, target)
        return
    target.touch(mode=0o600)
    with _inspect(source) as old, closing(sqlite3.connect(target)) as new:
        old.backup(new)


def make_single_file(path: Path) -> None:
    """Merge the log into the main file, which then opens on a read-only disk too."""
    with closing(sqlite3.connect(path)) as db:
        db.execute("PRAGMA journal_mode = DELETE")
