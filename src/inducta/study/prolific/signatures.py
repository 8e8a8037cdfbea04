"""Verify the JSON Web Token that Prolific adds to a link when its secure URL option is on."""

import logging
from contextlib import suppress
from pathlib import Path
from time import time as now
from typing import Any
from urllib.parse import urlsplit

import jwt
import sqlalchemy as sa
from cryptography.hazmat.primitives.asymmetric.rsa import RSAPublicKey

from inducta.errors import InputError
from inducta.study.settings import Study
from inducta.study.store import actions, arrivals
from inducta.study.store.arrivals import Link
from inducta.study.store.refusals import DeadEnd
from inducta.study.store.schema import signed_links

CLOCK_SECONDS = 60
"""How far this machine's clock may run ahead of Prolific's."""

_log = logging.getLogger("uvicorn.error")


class BadSignature(Exception):
    """A link that Prolific did not sign for this study. The message holds nothing of the link."""


def read_keys(path: Path) -> dict[str | None, Any]:
    """The RSA public keys in a JSON Web Key Set by their ids, or the one in a PEM file by None."""
    try:
        text = path.read_text(encoding="utf-8-sig").strip()
        if text.startswith("-----"):
            keys: dict[str | None, Any] = {
                None: jwt.get_algorithm_by_name("RS256").prepare_key(text)
            }
        else:
            keys = {key.key_id: key.key for key in jwt.PyJWKSet.from_json(text).keys}
    except OSError as error:
        raise InputError(f"prolific.public_key: cannot read {path}: {error.strerror}.") from None
    except (jwt.PyJWTError, ValueError, AttributeError, TypeError):
        keys = {}
    if keys := {id: key for id, key in keys.items() if isinstance(key, RSAPublicKey)}:
        return keys
    raise InputError(
        f"prolific.public_key: {path} holds no RSA public key. Save it again from "
        "https://api.prolific.com/.well-known/study/jwks.json"
    )


class Verifier:
    """Checks links against the study's key file, which may be renewed while the study runs."""

    def __init__(self, study: Study) -> None:
        self._study, self._logged = study, set[str]()
        self._settings = study.settings.prolific
        self._path = study.folder / (self._settings.public_key or "")
        self._keys = read_keys(self._path)

    def arrive(
        self, db: sa.Connection, digest: str, link: Link, token: str, consents: bool
    ) -> actions.Visit:
        """As `arrivals.arrive`, but an unsigned link opens only in a browser that has begun."""
        try:
            self._require_in_time(db, digest, token, self._is_fresh(token, link))
            link = link._replace(signed=True)
        except BadSignature as fault:
            visit = actions.find(db, digest)
            if visit is None or visit.preview or visit.status == "declined":
                if str(fault) not in self._logged:
                    self._logged.add(str(fault))
                    _log.warning("A link was refused, as %s.", fault)
                raise DeadEnd("expired_link" if token else "prolific_only") from None
        return arrivals.arrive(db, self._study, digest, link, consents)

    def _require_in_time(self, db: sa.Connection, digest: str, token: str, fresh: bool) -> None:
        """Reading the consent form outlasts a token, so remember who opened it in time."""
        row = {"digest": actions.digest_of(token), "browser": digest}
        if fresh:
            db.execute(sa.delete(signed_links).filter_by(digest=row["digest"]))
            db.execute(sa.insert(signed_links), row)
        elif db.execute(sa.select(signed_links).filter_by(**row)).first() is None:
            raise BadSignature("it has expired. If all links do, check this machine's clock")

    def _is_fresh(self, token: str, link: Link) -> bool:
        """Whether a token has yet to expire. It must be Prolific's, for these IDs and this host."""
        if not token:
            raise BadSignature("it has no prolific_token")
        try:
            # The audience may be a whole link, and an expired token may have been opened in time.
            unchecked = dict.fromkeys(["verify_aud", "verify_exp", "verify_iat"], False)
            options: Any = {"require": ["exp", "aud", "prolific"], **unchecked}
            claims = jwt.decode(token, self._key_for(token), ["RS256"], options)
        except jwt.PyJWTError as error:
            raise BadSignature(f"its token is not valid ({type(error).__name__})") from None
        audiences = claims["aud"] if isinstance(claims["aud"], list) else [claims["aud"]]
        if _host(self._settings.address or "") not in map(_host, audiences):
            raise BadSignature("it was signed for another host than that of prolific.address")
        signed, workspace = claims["prolific"], self._settings.workspace_id
        ids = [signed.get(name) for name in ("PROLIFIC_PID", "STUDY_ID", "SESSION_ID")]
        if not link.prolific_pid or ids != [link.prolific_pid, link.study_id, link.session_id]:
            raise BadSignature("its IDs are not those that were signed")
        if workspace and signed.get("workspace_id") != workspace:
            raise BadSignature("it was signed for another workspace than prolific.workspace_id")
        return now() < claims["exp"] + CLOCK_SECONDS

    def _key_for(self, token: str) -> Any:
        # A file that is just being renewed leaves the last good keys in force.
        with suppress(InputError):
            self._keys = read_keys(self._path)
        key = self._keys.get(jwt.get_unverified_header(token).get("kid"), self._keys.get(None))
        if key is None:
            raise BadSignature("its key is not in prolific.public_key, which may need renewing")
        return key


def _host(address: str) -> str | None:
    return urlsplit(address if "//" in address else f"//{address}").hostname
