"""Read a study's participants in one snapshot, while it runs."""

import time
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import fields
from typing import Any, NamedTuple

import sqlalchemy as sa
from pydantic_core import from_json

from inducta.study.records import Record
from inducta.study.settings import Study, stored_design
from inducta.study.store import database
from inducta.study.store.actions import UNDER_WAY
from inducta.study.store.schema import participants, plans, responses
from inducta.study.task import Task, Trial


class Snapshot(NamedTuple):
    """The real participants, the design that they saw, and how the study file departs from it."""

    design: Task
    records: Sequence[Record] = ()
    previews: int = 0
    changes: Sequence[str] = ()


def read_snapshot(study: Study) -> Snapshot:
    """All that the database holds. A study that was never served has nothing."""
    with database.readable(study) as checked:
        return _read(checked)


def _read(study: Study) -> Snapshot:
    if (path := database.sqlite_file(study)) and not path.exists():
        return Snapshot(study.design)
    with database.transaction(study, write=False) as db:
        revision = database.revision(db)
    if revision is None:
        return Snapshot(study.design)
    with database.transaction(study, write=revision != database.REVISION) as db:
        stored = database.stored_design(db, study)
        real = database.is_real(study)
        previews = db.execute(sa.select(sa.func.count()).where(~real)).scalar_one()
        query = sa.select(participants, plans.c.trials).outerjoin(plans).where(real)
        people = db.execute(query.order_by(participants.c.number)).mappings().all()
        query = sa.select(responses).join(participants).where(real)
        rows = db.execute(query.order_by(responses.c.number, responses.c.position)).all()

    answers = defaultdict(list)
    for number, _, response, rt_ms, stored_at in rows:
        answers[number].append((from_json(response), rt_ms, stored_at))
    lapse = time.time() - 60 * study.settings.participants.abandon_minutes
    records = [_record(person, answers[person["number"]], lapse) for person in people]
    if not (rows and stored and (changes := database.changes(stored, study))):
        return Snapshot(study.design, records, previews)
    design = stored_design(stored["task"], stored["design"], study.folder)
    return Snapshot(design, records, previews, changes)


def _record(person: Any, answers: list[tuple[Any, int, float]], lapse: float) -> Record:
    values = {field.name: person[field.name] for field in fields(Record) if field.name in person}
    values["participant"] = person["pseudonym"]
    values["trials"] = [Trial(**trial) for trial in from_json(person["trials"] or "[]")]
    if answers:
        values["responses"], values["rt_ms"], values["stored_at"] = zip(*answers, strict=True)
    if person["status"] in UNDER_WAY:
        values["status"] = "active" if person["seen_at"] > lapse else "abandoned"
    return Record(**values)
