"""Read a study's participants in one snapshot, while it runs."""

import time
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import fields, replace
from typing import Any, NamedTuple

import sqlalchemy as sa
from pydantic_core import from_json

from inducta.study.records import VOID, Record
from inducta.study.settings import Study, stored_design
from inducta.study.store import database
from inducta.study.store.places import UNDER_WAY, taken
from inducta.study.store.schema import participants, plans, questionnaires, responses
from inducta.study.task import Task, Trial


class Snapshot(NamedTuple):
    """The real participants, the design that they saw, and how the study file departs from it."""

    design: Task
    records: Sequence[Record] = ()
    previews: int = 0
    changes: Sequence[str] = ()
    places_taken: int = 0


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
        query = sa.select(participants).where(real).order_by(participants.c.number)
        people = db.execute(query).mappings().all()
        drawn, answers, forms = (
            _by_participant(db, table, real) for table in (plans, responses, questionnaires)
        )
        places_taken = taken(db, study)

    records = [
        _record(study, row, *(rows.get(row["number"], []) for rows in (drawn, answers, forms)))
        for row in people
    ]
    if not (stored and (changes := database.changes(stored, study))):
        return Snapshot(study.design, records, previews, (), places_taken)
    if not (answers or forms):
        # The design may still change, and everyone will then be given a condition anew.
        records = [replace(record, trials=(), condition=None, order=None) for record in records]
        return Snapshot(study.design, records, previews, (), places_taken)
    design = stored_design(stored["task"], stored["design"], study.folder)
    return Snapshot(design, records, previews, changes, places_taken)


def decode_trials(rows: Iterable[Any]) -> list[Trial]:
    """A participant's trials, from their rows of `plans` in order."""
    trials: list[Trial] = []
    for row in rows:
        trials[row.start :] = [Trial(**trial) for trial in from_json(row.trials)]
    return trials


def _by_participant(db: sa.Connection, table: sa.Table, real: Any) -> dict[int, list[Any]]:
    rows = defaultdict(list)
    query = sa.select(table).join(participants).where(real).order_by(*table.primary_key)
    for row in db.execute(query).all():
        rows[row[0]].append(row)
    return rows


def _record(
    study: Study, person: Any, drawn: list[Any], answers: list[Any], forms: list[Any]
) -> Record:
    limits = study.settings.participants
    values = {field.name: person[field.name] for field in fields(Record) if field.name in person}
    values |= {
        "participant": person["pseudonym"],
        "order": person["block_order"],
        "under_age": person["age"] is not None and person["age"] < limits.minimum_age,
        "trials": decode_trials(drawn),
        "responses": [from_json(answer.response) for answer in answers],
        "rt_ms": [answer.rt_ms for answer in answers],
        "stored_at": [answer.stored_at for answer in answers],
        "details": _details(drawn, answers),
        "questionnaires": {form.name: from_json(form.answers) for form in forms},
    }
    if person["status"] in UNDER_WAY:
        present = person["seen_at"] > time.time() - 60 * limits.abandon_minutes
        values["status"] = "active" if present else "abandoned"
    if person["prolific_status"] in VOID and person["status"] != "failed_comprehension":
        values["status"] = person["prolific_status"]
    return Record(**values)


def _details(drawn: list[Any], answers: list[Any]) -> list[dict[str, Any]]:
    """How each trial was shown. One drawn before an edit and shown after it has both versions."""
    starts = {row.start: row.task_version for row in drawn}
    details, drawn_by = [], None
    for _, position, _, _, _, reloaded, width, height, version in answers:
        drawn_by = starts.get(position, drawn_by)
        if drawn_by and version and drawn_by != version:
            version = f"{drawn_by}+{version}"
        shown = {"reloaded": reloaded, "plot_width": width, "plot_height": height}
        details.append(shown | {"task_version": version})
    return details
