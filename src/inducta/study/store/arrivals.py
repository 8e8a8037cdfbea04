"""Who has opened the link: a newcomer, or someone who is back."""

import hmac
import secrets
import time
from typing import Any, NamedTuple

import sqlalchemy as sa

from inducta.study.records import PROLIFIC_ID
from inducta.study.settings import Study
from inducta.study.store import places
from inducta.study.store.actions import Visit, change, find, identity_of
from inducta.study.store.places import UNDER_WAY
from inducta.study.store.refusals import DeadEnd
from inducta.study.store.schema import participants, tokens

MAX_BROWSERS = 20
MAX_SESSIONS = 20


class Link(NamedTuple):
    """What the participant's link said, once placeholders are set aside.

    `signed` means that Prolific has vouched for the IDs. Only a preview may name a `condition`.
    """

    source: str
    preview: bool
    prolific_pid: str | None = None
    study_id: str | None = None
    session_id: str | None = None
    signed: bool = False
    condition: str = ""
    earlier_in_browser: int = 0


def arrive(db: sa.Connection, study: Study, digest: str, link: Link, consents: bool) -> Visit:
    """Resume a participant, or enrol one who `consents`. None means that consent is still due."""
    visit = find(db, digest)
    if visit is not None and visit.preview and visit.session_id != link.session_id:
        # Each preview on Prolific comes with a new session, and starts afresh.
        db.execute(sa.delete(tokens).where(tokens.c.digest == digest))
        visit = None
    if visit is not None and not (consents and visit.status == "declined"):
        _check_link(visit, link, same_browser=True)
        return _resume(db, study, digest, visit, link)

    identity = None if link.preview else link.prolific_pid and identity_of(study, link.prolific_pid)
    query = sa.select(participants).where(participants.c.identity == identity)
    if identity and (known := db.execute(query).first()):
        if known.status == "withdrawn":
            raise DeadEnd("took_part")
        _check_link(known, link, same_browser=False)
        count = sa.select(sa.func.count()).where(tokens.c.number == known.number)
        if db.execute(count).scalar_one() >= MAX_BROWSERS:
            raise DeadEnd("other_browser")
        _forget_decline(db, visit)
        db.execute(sa.insert(tokens), {"digest": digest, "number": known.number, "owner": False})
        return _resume(db, study, digest, known, link)

    if not link.preview:
        if study.settings.prolific.required and link.prolific_pid is None:
            raise DeadEnd("prolific_only")
        places.require_place(db, study, link.source)
    if not consents:
        return None
    places.count_signup(db, study)
    _forget_decline(db, visit)
    now = time.time()
    row = {key: value for key, value in link._asdict().items() if key in participants.c}
    row |= {"status": "instructions", "comprehension_tries": 0, "started_at": now, "seen_at": now}
    row |= places.assign(db, study, link.source, link.condition)
    _enrol(db, digest, identity=identity, **row)
    return find(db, digest)


def decline(db: sa.Connection, study: Study, digest: str, preview: bool) -> Visit:
    """Count someone who does not consent, and keep nothing about them."""
    if find(db, digest) is None:
        places.count_signup(db, study)
        _enrol(db, digest, status="declined", preview=preview)
    return find(db, digest)


def _sessions(person: Any) -> list[str]:
    earlier = (person.earlier_sessions or "").split()
    return [*earlier, person.session_id] if person.session_id else earlier


def _is_own_session(person: Any, link: Link) -> bool:
    given = (link.session_id or "").encode()
    return any(hmac.compare_digest(given, session.encode()) for session in _sessions(person))


def _check_link(person: Any, link: Link, *, same_browser: bool) -> None:
    """Refuse a link that does not open this person's record."""
    if _is_own_session(person, link):
        if link.session_id != person.session_id:
            return
    elif person.session_id or not same_browser:
        # Prolific gives a new session to someone who starts its study again. A lab's secret never
        # changes, and an ID such as lab01 is easy to guess.
        ids = (link.prolific_pid, link.session_id)
        again = person.source == "prolific" and all(PROLIFIC_ID.fullmatch(id or "") for id in ids)
        if not (link.signed or (again and same_browser)):
            finished = again and person.status not in UNDER_WAY
            raise DeadEnd("took_part" if finished else "other_browser" if again else "wrong_link")
    reposted = link.study_id and person.study_id and link.study_id != person.study_id
    if reposted and person.status == "complete":
        raise DeadEnd("took_part")


def _resume(db: sa.Connection, study: Study, digest: str, person: Any, link: Link) -> Visit:
    values: dict[str, Any] = {}
    if person.prolific_pid and link.session_id and not _is_own_session(person, link):
        # The payment goes to the latest submission.
        values |= {"session_id": link.session_id, "study_id": link.study_id or person.study_id}
        earlier = " ".join(_sessions(person)[-MAX_SESSIONS:])
        values |= {"earlier_sessions": earlier, "prolific_status": None}
    if person.status in UNDER_WAY and person.block_order is None:
        values |= places.assign(db, study, person.source, link.condition)
    if values or person.status in UNDER_WAY:
        change(db, person.number, **values)
    return find(db, digest)


def _enrol(db: sa.Connection, digest: str, **values: Any) -> None:
    row = {"pseudonym": f"p{secrets.token_hex(5)}", **values}
    number = db.scalar(sa.insert(participants).returning(participants.c.number), row)
    db.execute(sa.insert(tokens), {"digest": digest, "number": number, "owner": True})


def _forget_decline(db: sa.Connection, visit: Visit) -> None:
    if visit is not None:
        for table in (tokens, participants):
            db.execute(sa.delete(table).where(table.c.number == visit.number))
