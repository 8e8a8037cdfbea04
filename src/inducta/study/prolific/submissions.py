"""Read Prolific's export of submissions, and store each participant's status from it."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd
import sqlalchemy as sa

from inducta import tables
from inducta.errors import InputError
from inducta.study.settings import Study
from inducta.study.store import database
from inducta.study.store.schema import participants

STATUSES = [
    *["approved", "partially approved", "awaiting review", "active", "reserved", "timed out"],
    *["unknown", "screened out", "rejected", "returned"],
]
"""Prolific's statuses. Of one person's several submissions, the earliest in this list counts."""

# Older exports have the second names.
_COLUMNS = {
    "submission": ["submission id", "session_id"],
    "prolific_pid": ["participant id", "participant_id"],
    "status": ["status"],
}


def read_submissions(files: Sequence[str | Path], **reading: Any) -> pd.DataFrame:
    """Each `submission` with its `prolific_pid` and `status`. A later file overrides an earlier."""
    parts = []
    for file in files:
        text = [name for names in _COLUMNS.values() for name in names]
        table, part = tables.read_table(file, text=text, **reading), {}
        for role, names in _COLUMNS.items():
            name = next((name for name in names if tables.has(table, name)), None)
            if name is None:
                raise InputError(
                    f"{file} has no column {names[0].capitalize()!r}. On the study's page of "
                    "submissions on Prolific, choose Download demographic data."
                )
            part[role] = tables.labels(table, name).str.lower()
        status = part["status"].map(lambda text: re.sub("[-_]", " ", text))
        tables.refuse(part["status"], ~status.isin(STATUSES), "That is not a status of Prolific's.")
        parts.append(pd.DataFrame(part | {"status": status}))
    return pd.concat(parts).drop_duplicates("submission", keep="last")


def store_statuses(study: Study, submissions: pd.DataFrame) -> None:
    """Set `prolific_status` for each participant whose submission is listed.

    A Prolific ID alone is no match, as the same person may be in the export of another study.
    """
    database.require_served(study)
    database.require_intact(study)
    by_person: dict[str, dict[str, str]] = defaultdict(dict)
    for submission, id, status in submissions.itertuples(index=False):
        by_person[id][submission] = status
    with database.transaction(study, write=True) as db:
        database.stored_design(db, study)
        query = participants.select().where(participants.c.prolific_pid.is_not(None))
        changes = []
        for person in db.execute(query):
            own = by_person.get(person.prolific_pid.lower())
            session = (person.session_id or "").lower()
            if own and (not session or session in own):
                status = min(own.values(), key=STATUSES.index)
                changes.append({"who": person.number, "prolific_status": status})
        if not changes:
            raise InputError(
                f"None of the {len(submissions):,} submissions is one of this study's. "
                "Download the export of the right study from Prolific."
            )
        db.execute(
            sa.update(participants).where(participants.c.number == sa.bindparam("who")), changes
        )
