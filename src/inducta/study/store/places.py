"""Who may still take part, and in which group. These run under the write lock, as actions do.

A consent alone holds no place. Prolific holds its own places for those under way, and sends someone
new only when one is free, so its participants are turned away only once enough have finished.
"""

import math
import secrets
import time
from collections import Counter
from collections.abc import Sequence
from typing import Any, TypeVar

import sqlalchemy as sa

from inducta.study.records import VOID
from inducta.study.settings import Study
from inducta.study.store import schema
from inducta.study.store.database import is_real
from inducta.study.store.refusals import DeadEnd
from inducta.study.store.schema import participants

UNDER_WAY = ["instructions", "trials"]

T = TypeVar("T")
_COMPLETE = participants.c.status == "complete"
_IN_TRIALS = participants.c.status == "trials"
_ATTENTIVE = sa.func.coalesce(participants.c.checks_failed, 0) == 0
_GROUP = participants.c["condition", "block_order"]


def _select(study: Study, *columns: Any) -> sa.Select[Any]:
    """Of those who are no preview, and whose submission still stands."""
    stands = sa.func.coalesce(participants.c.prolific_status, "").not_in(VOID)
    return sa.select(*columns).select_from(participants).where(is_real(study), stands)


def _count(db: sa.Connection, study: Study, *where: Any) -> int:
    return db.execute(_select(study, sa.func.count()).where(*where)).scalar_one()


def _present(study: Study) -> sa.ColumnElement[bool]:
    return participants.c.seen_at > time.time() - 60 * study.settings.participants.abandon_minutes


def taken(db: sa.Connection, study: Study) -> int:
    """The places held by those who have finished, or are in the trials."""
    return _count(db, study, _COMPLETE | (_IN_TRIALS & _present(study)))


def require_place(db: sa.Connection, study: Study, source: str) -> None:
    """Turn a newcomer away from a full study."""
    held = _count(db, study, _COMPLETE, _ATTENTIVE) if source == "prolific" else taken(db, study)
    if held >= study.settings.participants.cap:
        raise DeadEnd("full")


def take_place(db: sa.Connection, study: Study, visit: Any) -> None:
    """Let someone begin the trials, unless the study or their condition filled while they read."""
    if visit.preview or visit.source == "prolific":
        return
    require_place(db, study, visit.source)
    if visit.condition:
        share = math.ceil(study.settings.participants.cap / len(study.schedule.conditions))
        counted = (_COMPLETE & _ATTENTIVE) | (_IN_TRIALS & _present(study))
        if _count(db, study, counted, participants.c.condition == visit.condition) >= share:
            raise DeadEnd("full")


def count_signup(db: sa.Connection, study: Study) -> None:
    """Refuse past the limit on newcomers in one minute."""
    now = time.time()
    since, count = db.execute(sa.select(*schema.study.c["signups_since", "signups"])).one()
    if since is None or not 0 <= now - since < 60:
        since, count = now, 0
    if count >= study.settings.participants.signups_per_minute:
        raise DeadEnd("busy", 429)
    db.execute(sa.update(schema.study).values(signups_since=since, signups=count + 1))


def assign(db: sa.Connection, study: Study, source: str, wanted: str = "") -> dict[str, Any]:
    """The least filled condition, unless one is `wanted`, and its least filled order of blocks."""
    conditions, orders = study.schedule.conditions, range(len(study.schedule.orders))
    groups = _groups(db, study, source) if len(conditions) * len(orders) > 1 else []
    condition = wanted or _least(conditions, Counter(condition for condition, _ in groups))
    order = _least(orders, Counter(order for own, order in groups if own == condition))
    return {"condition": condition, "block_order": order}


def _groups(db: sa.Connection, study: Study, source: str) -> list[Any]:
    """The condition and order of everyone who counts toward a group."""
    complete: Sequence[Any] = db.execute(_select(study, *_GROUP, _ATTENTIVE).where(_COMPLETE)).all()
    # If more are under way than there are places left, those who have been silent longest have
    # most likely gone. Counting them until they time out would leave the groups uneven.
    left = max(study.settings.participants.cap - len(complete) - 1, 0)
    latest = [participants.c.seen_at.desc()]
    query = _select(study, *_GROUP).where(participants.c.status.in_(UNDER_WAY), _present(study))
    query = query.order_by(*latest if source == "prolific" else [_IN_TRIALS.desc(), *latest])
    return [row[:2] for row in complete if row[2]] + list(db.execute(query.limit(left)))


def _least(options: Sequence[T], counts: Counter[T]) -> T:
    fewest = min(counts[option] for option in options)
    return secrets.choice([option for option in options if counts[option] == fewest])
