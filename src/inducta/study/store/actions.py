"""What a participant can do to the database.

Each action runs in a transaction that holds the write lock and is shared with other participants'
actions. So an action refuses before it writes, and repeating it changes nothing.
"""

import hashlib
import time
from collections.abc import Sequence
from typing import Any, NamedTuple

import sqlalchemy as sa
from pydantic_core import from_json

from inducta.study.settings import Study
from inducta.study.store import places
from inducta.study.store.refusals import DeadEnd, Refusal
from inducta.study.store.schema import (
    PERSONAL,
    participants,
    plans,
    questionnaires,
    responses,
    tokens,
)

TRIES = 2

Visit = Any
"""A row of `participants`, with the token's `owner` and the number `answered`."""


class Answer(NamedTuple):
    position: int
    response: str
    rt_ms: int
    reloaded: bool | None
    plot_width: int | None
    plot_height: int | None
    task_version: str


class Delivery(NamedTuple):
    """Answers from the browser whose token has this digest."""

    digest: str
    answers: Sequence[Answer]


class Stored(NamedTuple):
    """A participant, with the start and JSON of each plan, and the JSON of each response."""

    visit: Visit
    plans: Sequence[Any] = ()
    responses: Sequence[str] = ()


class Extension(NamedTuple):
    """The step that follows `start` responses. A `plan` is the JSON of any new trials."""

    start: int
    plan: str | None
    task_version: str
    released: int
    more: bool


_UNKNOWN = "This browser is not known to the study. Please open your link again."
_ANSWERED = (
    sa.select(sa.func.coalesce(sa.func.max(responses.c.position) + 1, 0))
    .where(responses.c.number == participants.c.number)
    .scalar_subquery()
    .label("answered")
)
_VISIT = (
    sa.select(participants, tokens.c.owner, _ANSWERED)
    .join(tokens)
    .where(tokens.c.digest == sa.bindparam("digest"))
)
_PROGRESS = (
    sa.select(tokens.c.digest, *participants.c["number", "status", "trial_count"], _ANSWERED)
    .add_columns(*participants.c["more_trials", "commit_position", "committed"])
    .join(participants)
    .where(tokens.c.digest.in_(sa.bindparam("digests")))
)
_WHO: sa.BindParameter[int] = sa.bindparam("who")
_PLANS = sa.select(*plans.c["start", "trials"]).where(plans.c.number == _WHO).order_by("start")
_RESPONSES = (
    sa.select(responses.c.response).where(responses.c.number == _WHO).order_by(responses.c.position)
)
_FORMS = sa.select(questionnaires.c.name).where(questionnaires.c.number == _WHO)
_TOUCH = sa.update(participants).where(participants.c.number.in_(sa.bindparam("numbers")))
_CHANGE = sa.update(participants).where(participants.c.number == _WHO)


def digest_of(secret: str) -> str:
    """What the database keeps in place of a secret."""
    return hashlib.sha256(secret.encode()).hexdigest()


def find(db: sa.Connection, digest: str) -> Visit:
    """The participant whose browser has this token, or None."""
    return db.execute(_VISIT, {"digest": digest}).first()


def _known(db: sa.Connection, digest: str) -> Visit:
    if (visit := find(db, digest)) is None:
        raise Refusal(401, _UNKNOWN)
    return visit


def _past_instructions(db: sa.Connection, digest: str) -> Visit:
    if (visit := _known(db, digest)).status not in ("trials", "complete"):
        raise Refusal(409, "The trials are not open.")
    return visit


def change(db: sa.Connection, number: int, **values: Any) -> None:
    """Update a participant's row, and note that they are present."""
    db.execute(_CHANGE, {"who": number, "seen_at": time.time(), **values})


def identity_of(study: Study, prolific_pid: str) -> str:
    """The hash by which a Prolific ID is known again, in this study only."""
    return digest_of(f"{study.settings.id}:{prolific_pid.lower()}")


def try_comprehension(
    db: sa.Connection, study: Study, digest: str, attempt: int, choices: list[int]
) -> Visit:
    """Count try number `attempt`, unless it has been counted."""
    visit = _known(db, digest)
    if visit.status in places.UNDER_WAY:
        quiz = study.quizzes[visit.condition or ""]
        pairs = list(zip(quiz, choices, strict=False))
        if len(choices) != len(quiz) or any(i >= len(q.options) for q, i in pairs):
            raise Refusal(422, "Each question needs one of its options.")
    if visit.status != "instructions" or attempt != visit.comprehension_tries + 1:
        return visit
    if correct := all(q.options[i] == q.correct for q, i in pairs):
        places.take_place(db, study, visit)
    status = "trials" if correct else "instructions" if attempt < TRIES else "failed_comprehension"
    change(db, visit.number, status=status, comprehension_tries=attempt)
    return find(db, digest)


def load(db: sa.Connection, digest: str) -> Stored:
    """The trials and responses of someone who has begun them."""
    visit = _past_instructions(db, digest)
    who = {"who": visit.number}
    return Stored(visit, db.execute(_PLANS, who).all(), db.scalars(_RESPONSES, who).all())


def awaits_trials(visit: Visit) -> bool:
    """Whether the participant has answered all released trials, and another step is due."""
    used_up = visit.more_trials and visit.answered == visit.trial_count
    return visit.status == "trials" and bool(visit.trial_count is None or used_up)


def extend(db: sa.Connection, digest: str, step: Extension) -> bool:
    """Store the next step, unless another request has done so first."""
    visit = _known(db, digest)
    if not (awaits_trials(visit) and visit.answered == step.start):
        return False
    if step.plan is not None:
        row = {"start": step.start, "trials": step.plan, "task_version": step.task_version}
        db.execute(sa.insert(plans), {"number": visit.number, **row})
    change(db, visit.number, trial_count=step.released, more_trials=step.more)
    return True


def commit(db: sa.Connection, digest: str, position: int, part: str) -> Visit:
    """Fix part of the next response. The first browser to do so stands."""
    visit = _past_instructions(db, digest)
    if position > visit.answered:
        raise Refusal(409, f"The next answer is due at position {visit.answered}.")
    if position == visit.answered != visit.commit_position:
        change(db, visit.number, commit_position=position, committed=part)
    return find(db, digest)


def deliver(db: sa.Connection, deliveries: Sequence[Delivery]) -> list[int | Refusal]:
    """Store many browsers' answers at once. Each gets back its participant's number of answers.

    Answers arrive in the order of the trials, and the first answer to a trial stands.
    """
    found = db.execute(_PROGRESS, {"digests": [delivery.digest for delivery in deliveries]}).all()
    progress = {row.digest: row for row in found}
    answered = {row.number: row.answered for row in found}
    now, rows, present = time.time(), [], []
    outcomes: list[int | Refusal] = []
    for digest, answers in deliveries:
        if digest not in progress:
            outcomes.append(Refusal(401, _UNKNOWN))
            continue
        _, number, status, total, _, more, commit_position, committed = progress[digest]
        done = answered[number]
        fresh = [answer for answer in answers if answer.position >= done]
        positions = [answer.position for answer in fresh]
        if status not in ("trials", "complete") or total is None:
            outcomes.append(Refusal(409, "The trials are not open."))
        elif positions != list(range(done, done + len(fresh))):
            outcomes.append(Refusal(409, f"The next answer is due at position {done}."))
        elif done + len(fresh) > total:
            outcomes.append(Refusal(409 if more else 422, f"There are only {total} trials."))
        elif fresh and done == commit_position and not _keeps(fresh[0].response, committed):
            outcomes.append(Refusal(409, "The response departs from its committed part."))
        else:
            rows += [{"number": number, "stored_at": now, **a._asdict()} for a in fresh]
            present.append(number)
            answered[number] += len(fresh)
            outcomes.append(answered[number])
    if rows:
        db.execute(sa.insert(responses), rows)
    if present:
        db.execute(_TOUCH, {"numbers": present, "seen_at": now})
    return outcomes


def _keeps(response: str, committed: str) -> bool:
    given = from_json(response)
    return all(given.get(key, value) == value for key, value in from_json(committed).items())


def questionnaires_done(db: sa.Connection, number: int) -> list[str]:
    """The names of those that the participant has answered."""
    return list(db.scalars(_FORMS, {"who": number}))


def store_questionnaire(db: sa.Connection, digest: str, name: str, answers: str) -> list[str]:
    """Store the answers, unless the questionnaire has some already. Return all that are done."""
    number = _past_instructions(db, digest).number
    if name not in questionnaires_done(db, number):
        db.execute(sa.insert(questionnaires), {"number": number, "name": name, "answers": answers})
        change(db, number)
    return questionnaires_done(db, number)


def finish(db: sa.Connection, study: Study, digest: str, details: dict[str, Any]) -> Visit:
    """Mark the participant complete, if the database holds all of their answers."""
    visit = _past_instructions(db, digest)
    if visit.status == "complete":
        return visit
    if visit.answered != visit.trial_count or visit.more_trials:
        raise Refusal(409, "Some trials have no stored answer yet.")
    forms = study.design.procedure.questionnaires
    if forms and len(questionnaires_done(db, visit.number)) < len(forms):
        raise Refusal(409, "A questionnaire has no stored answers yet.")
    change(db, visit.number, status="complete", finished_at=time.time(), **details)
    return find(db, digest)


def withdraw(db: sa.Connection, digest: str) -> Visit:
    """Delete a participant's data, at the wish of the browser in which they consented."""
    visit = _known(db, digest)
    if not visit.owner:
        raise DeadEnd("other_browser")
    if visit.status != "declined":
        erase(db, visit.number)
    return find(db, digest)


def erase(db: sa.Connection, number: int) -> None:
    """Delete all but the pseudonym, the hashes, and the fact of the withdrawal."""
    for table in PERSONAL:
        db.execute(sa.delete(table).where(table.c.number == number))
    kept = {"number", "pseudonym", "status", "preview", "identity"}
    blank = dict.fromkeys(column.name for column in participants.c if column.name not in kept)
    change(db, number, status="withdrawn", **blank)
