"""What is known about one participant, whether read from the store or simulated."""

import re
import statistics
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

from inducta.study.schedule import Schedule
from inducta.study.task import Trial

PROLIFIC_ID = re.compile("[0-9a-f]{24}")
FAST_MS = 500
ENOUGH_TRIALS = 10
VOID = ("returned", "rejected")
"""The statuses on Prolific that take the place of a participant's own."""
STATUSES = (
    *("complete", "active", "abandoned", "failed_comprehension", "withdrawn", "declined"),
    *VOID,
)
FLAGS = {
    "attention": "failed an attention check",
    "fast": f"median response time under {FAST_MS} ms",
    "constant": "the same response on every trial",
    "unusual_id": "a Prolific ID that is not 24 hex digits",
    "unfilled_link": "the link's Prolific placeholders were not filled in",
    "under_age": "gave an age below the study's minimum_age",
}


@dataclass(frozen=True)
class Record:
    """A participant, the trials drawn for them, and their responses to the first of those.

    `rt_ms`, `stored_at` and `details` (further cells of a trial's row) run beside `responses`, or
    are empty. Times are seconds since 1970. Without a `condition`, participants take the conditions
    in turn, as in `trials_for`. `questionnaires` holds answers by questionnaire and item.
    """

    number: int
    trials: Sequence[Trial] = ()
    responses: Sequence[Mapping[str, Any]] = ()
    rt_ms: Sequence[float] = ()
    stored_at: Sequence[float] = ()
    participant: str = ""
    status: str = "complete"
    source: str | None = None
    started_at: float | None = None
    finished_at: float | None = None
    comprehension_tries: int | None = None
    age: int | None = None
    gender: str | None = None
    prolific_pid: str | None = None
    study_id: str | None = None
    session_id: str | None = None
    prolific_status: str | None = None
    condition: str | None = None
    order: int | None = None
    questionnaires: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    details: Sequence[Mapping[str, Any]] = ()
    under_age: bool = False
    earlier_in_browser: int | None = None


def timestamp(seconds: float | None) -> str | None:
    """A time in ISO 8601, in UTC."""
    if seconds is None:
        return None
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="milliseconds")[:-6] + "Z"


def participant_row(schedule: Schedule, record: Record) -> dict[str, Any]:
    """A participant's row in the data: their progress and their flags, and no Prolific ID."""
    pairs = list(zip(record.trials, record.responses, strict=False))
    session = schedule.session(record.number, record.condition or None, record.order)
    passed = session.checks_passed(record.trials, record.responses)
    untimed = [
        {key: value for key, value in response.items() if not key.endswith("_ms")}
        for trial, response in pairs
        if not trial.instruction
    ]
    enough = len(untimed) >= ENOUGH_TRIALS
    raised = {
        "attention": not all(passed),
        "fast": enough and len(record.rt_ms) and statistics.median(record.rt_ms) < FAST_MS,
        "constant": enough and all(response == untimed[0] for response in untimed),
        "unusual_id": record.source == "prolific"
        and not PROLIFIC_ID.fullmatch(record.prolific_pid or ""),
        "unfilled_link": record.source == "unfilled_link",
        "under_age": record.under_age,
    }
    start, end = record.started_at, record.finished_at
    row = {
        "participant": record.participant or f"sim{record.number:04}",
        "number": record.number,
        "status": record.status,
        "source": record.source,
        "started_at": timestamp(start),
        "finished_at": timestamp(end),
        "minutes": None if start is None or end is None else round((end - start) / 60, 2),
        "comprehension_tries": record.comprehension_tries,
        "trials": len(untimed),
        "checks": len(passed),
        "checks_failed": passed.count(False),
        "flags": " ".join(flag for flag in FLAGS if raised[flag]),
        "age": record.age,
        "gender": record.gender,
        "earlier_in_browser": record.earlier_in_browser,
    }
    # Whoever declined or withdrew is in no group.
    assigned = bool(record.condition or record.trials or record.order is not None)
    procedure = schedule.design.procedure
    if procedure.conditions:
        row["condition"] = session.condition if assigned else None
    if len(schedule.orders) > 1:
        row["block_order"] = " ".join(session.parts) if assigned else None
    if schedule.is_scored:
        row["score"] = score = session.score(record.trials, record.responses)
        row["bonus"] = procedure.bonus and procedure.bonus.amount(score)
    return row
