"""Delete a participant's data at their request."""

import time
from pathlib import Path

from inducta.errors import InputError
from inducta.study.settings import Study, load_study
from inducta.study.store import actions, database
from inducta.study.store.schema import participants

READER_SECONDS = 30
"""How long to wait for another program to finish reading."""


def withdraw(folder: str | Path, participant: str) -> str:
    """Delete a participant's data from the database, even while the study is served.

    Args:
        folder: The study's folder.
        participant: A pseudonym or a Prolific ID.

    Returns:
        The pseudonym.

    Example:
        >>> from inducta import study
        >>> study.withdraw("my-study", "p3fa91c07be")  # doctest: +SKIP
        'p3fa91c07be'
    """
    study = load_study(folder)
    database.require_served(study)
    database.require_intact(study)
    wanted = participant.strip().lower()
    with database.transaction(study, write=True) as db:
        database.stored_design(db, study)
        by_id = participants.c.identity == actions.identity_of(study, wanted)
        query = participants.select().where((participants.c.pseudonym == wanted) | by_id)
        if (found := db.execute(query).first()) is None:
            raise InputError(f"No participant has the pseudonym or Prolific ID {participant!r}.")
        actions.erase(db, found.number)
    if not _scrub_after_readers(study):
        raise InputError(
            f"{found.pseudonym} is withdrawn, but their data stay in the files while another "
            f"program reads {database.sqlite_file(study)}. Close it, and run this again."
        )
    return found.pseudonym


def _scrub_after_readers(study: Study) -> bool:
    engine, deadline = database.make_engine(study, write=True), time.monotonic() + READER_SECONDS
    try:
        with database.named_failures(study):
            while not (done := database.scrub(engine)) and time.monotonic() < deadline:
                time.sleep(0.05)
        return done
    finally:
        engine.dispose()
