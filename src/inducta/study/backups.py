"""Copy a study's SQLite database, and put a copy back in its place."""

import os
import sqlite3
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import sqlalchemy as sa

from inducta.display import Block, Result
from inducta.errors import InputError
from inducta.files import writing
from inducta.study.settings import Study, load_study
from inducta.study.store import actions, database, schema, sqlite_files
from inducta.study.store.schema import participants, responses


@dataclass(frozen=True, repr=False)
class Restored(Result):
    """A database after `restore`.

    `replaced` is where the earlier database now lies. `withdrawn_again` names those who withdrew
    after the backup; it is None if there was no earlier database that could say.
    """

    database: Path
    responses: int
    replaced: Path | None
    withdrawn_again: list[str] | None

    def summary(self) -> list[Block]:
        blocks: list[Block] = [f"Restored {self.database}. Responses stored: {self.responses:,}."]
        if self.withdrawn_again is None:
            blocks.append(
                "Withdrawals since the backup are not known. Repeat any with study withdraw."
            )
        elif self.withdrawn_again:
            blocks.append(f"Withdrawals since then, repeated: {', '.join(self.withdrawn_again)}.")
        if self.replaced:
            blocks.append(
                f"The earlier database is now {self.replaced}. It holds Prolific IDs, so delete it "
                "once you are sure that you do not need it."
            )
        return blocks


def backup(folder: str | Path, file: str | Path) -> None:
    """Copy a study's SQLite database as it stands at one moment, even while it is served.

    A damaged database is refused, so that every backup can be restored.

    Args:
        folder: The study's folder.
        file: The copy to make, which must not exist.

    Example:
        >>> from inducta import study
        >>> study.backup("my-study", "backups/monday.db")  # doctest: +SKIP
    """
    study, file = load_study(folder), Path(file)
    source = _sqlite_file(study, "Back it up with pg_dump.")
    database.require_served(study)
    if file.exists():
        raise InputError(f"{file} exists already. Choose another name.")
    with database.readable(study) as checked, writing(file) as draft:
        try:
            sqlite_files.copy(database.sqlite_file(checked) or source, draft)
            sqlite_files.make_single_file(draft)
        except sqlite3.Error as error:
            raise InputError(f"Cannot copy {source} to {file}: {error}.") from None


def restore(folder: str | Path, file: str | Path) -> Restored:
    """Put a backup in the place of a study's SQLite database, which is kept under another name.

    The server must be stopped. Anyone who withdrew after the backup is deleted again.

    Args:
        folder: The study's folder.
        file: A backup of this study. It is left as it is.

    Returns:
        What the database now holds, and where the earlier one lies.

    Example:
        >>> from inducta import study
        >>> study.restore("my-study", "backups/monday.db").responses  # doctest: +SKIP
        5200
    """
    study, file = load_study(folder), Path(file)
    path = _sqlite_file(study, "Restore it with pg_restore.").resolve()
    if not file.is_file():
        raise InputError(f"{file} is not a file. Name a copy that inducta study backup made.")
    if file.resolve() == path:
        raise InputError(f"{file} is the study's own database. Name a backup of it.")
    with writing(path) as draft:
        _copy_backup(study, file, draft)
        replaced = _keep_a_copy(path)
        withdrawn = _withdrawn(database.stored_in(study, replaced)) if replaced else None
        with database.transaction(database.stored_in(study, draft), write=True) as db:
            again = None if withdrawn is None else _withdraw_again(db, withdrawn)
            count = db.execute(sa.select(sa.func.count()).select_from(responses)).scalar_one()
        # SQLite would lay the old log's pages over the new file.
        for suffix in ("-wal", "-shm"):
            sqlite_files.beside(path, suffix).unlink(missing_ok=True)
    return Restored(path, count, replaced, again)


def _sqlite_file(study: Study, remedy: str) -> Path:
    if (path := database.sqlite_file(study)) is None:
        raise InputError(f"This study uses PostgreSQL. {remedy}")
    return path


def _copy_backup(study: Study, file: Path, draft: Path) -> None:
    """Copy `file` to `draft`, if it is a sound backup of this study."""
    try:
        sqlite_files.copy(file, draft)
        damage = sqlite_files.find_damage(draft)
    except sqlite3.Error as error:
        damage = str(error)
    if damage:
        raise InputError(f"Cannot restore {file} ({damage}). Choose another backup.")
    with database.transaction(database.stored_in(study, draft), write=False) as db:
        owner = database.revision(db) and db.scalar(sa.select(schema.study.c.id))
    if owner != study.settings.id:
        held = f"the study with id {owner}" if owner else "no study"
        raise InputError(f"{file} holds {held}, not {study.settings.id}. Choose another backup.")


def _keep_a_copy(path: Path) -> Path | None:
    """Copy the database that is about to be replaced, damaged or not. Refuse one that is in use."""
    if not path.exists():
        return None
    kept = path.with_name(f"{path.stem}-replaced-{datetime.now():%Y-%m-%d-%H%M%S-%f}.db")
    # The copy comes first, as the test for other connections changes the files.
    sqlite_files.copy_files(path, kept)
    if sqlite_files.is_in_use(path):
        kept.unlink()
        sqlite_files.beside(kept, "-wal").unlink(missing_ok=True)
        raise InputError(f"{path} is in use. Stop the server, and any other program that has it.")
    for copy in (kept, sqlite_files.beside(kept, "-wal")):
        if copy.exists():
            with copy.open("r+b") as opened:
                os.fsync(opened.fileno())
    return kept


def _withdrawn(study: Study) -> list[str] | None:
    """The pseudonyms of those who withdrew, or None if the database cannot say."""
    query = sa.select(participants.c.pseudonym).where(participants.c.status == "withdrawn")
    try:
        database.require_intact(study)
        with database.transaction(study, write=False) as db:
            return list(db.scalars(query))
    except InputError:
        return None


def _withdraw_again(db: sa.Connection, pseudonyms: list[str]) -> list[str]:
    query = participants.select().where(
        participants.c.pseudonym.in_(pseudonyms), participants.c.status != "withdrawn"
    )
    people = db.execute(query).all()
    for person in people:
        actions.erase(db, person.number)
    return [person.pseudonym for person in people]
