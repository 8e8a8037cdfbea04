"""Group commit: the requests that arrive during one commit share the next.

Nobody is answered before their transaction is on disk, yet a crowd pays for one sync, not one each.
"""

import asyncio
import logging
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any, TypeVar

import sqlalchemy as sa

from inducta.study.settings import Study
from inducta.study.store import database
from inducta.study.store.actions import Delivery, deliver
from inducta.study.store.refusals import Refusal

MAX_BATCH = 500
SCRUB_SECONDS = 5

T = TypeVar("T")
Job = Delivery | Callable[[sa.Connection], Any]
_log = logging.getLogger("uvicorn.error")


class Writer:
    """The one thread through which a server process reaches the database."""

    def __init__(self, study: Study) -> None:
        self._engine = database.make_engine(study, write=True)
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="writer")
        self._waiting: list[tuple[Job, asyncio.Future[Any]]] = []
        self._draining: asyncio.Task[None] | None = None
        self._failing = False
        self._file = database.sqlite_file(study)
        self._inode = self._file and self._file.stat().st_ino
        with self._engine.begin() as db:
            stored = database.stored_design(db, study)
            if stored is None or database.changes(stored, study):
                raise RuntimeError("The study file has changed. Start the server again.")
            self.fingerprint = database.served_fingerprint(db)
        self._closed = threading.Event()
        self._scrubber = threading.Thread(target=self._keep_scrubbing, daemon=True)
        self._scrubber.start()

    async def run(self, action: Callable[..., T], *args: Any) -> T:
        """Commit `action(connection, *args)`, and then return its result."""
        return await self._submit(lambda db: action(db, *args))

    async def deliver(self, delivery: Delivery) -> int:
        """Commit a browser's answers, and then return how many its participant has."""
        return await self._submit(delivery)

    async def scrub(self) -> None:
        """Clear deleted rows out of the log now, unless another connection is reading."""
        await asyncio.wrap_future(self._thread.submit(self._scrub))

    def _scrub(self) -> None:
        with suppress(self._engine.dialect.loaded_dbapi.Error, sa.exc.DBAPIError, OSError):
            if self._file and self._file.stat().st_ino == self._inode:
                database.scrub(self._engine)

    def _keep_scrubbing(self) -> None:
        """Catch up on every withdrawal that met a reader, whichever process made it."""
        while not self._closed.wait(SCRUB_SECONDS):
            self._thread.submit(self._scrub)

    def close(self) -> None:
        self._closed.set()
        self._scrubber.join()
        self._thread.shutdown()
        self._engine.dispose()

    def _submit(self, job: Job) -> asyncio.Future[Any]:
        future = asyncio.get_running_loop().create_future()
        self._waiting.append((job, future))
        if self._draining is None or self._draining.done():
            self._draining = asyncio.create_task(self._drain())
        return future

    async def _drain(self) -> None:
        while self._waiting:
            batch, self._waiting = self._waiting[:MAX_BATCH], self._waiting[MAX_BATCH:]
            jobs = [job for job, _ in batch]
            outcomes = await asyncio.wrap_future(self._thread.submit(self._attempt, jobs))
            for (_, future), outcome in zip(batch, outcomes, strict=True):
                if future.done():
                    continue
                if isinstance(outcome, Refusal):
                    future.set_exception(outcome)
                else:
                    future.set_result(outcome)

    def _attempt(self, jobs: list[Job]) -> list[Any]:
        try:
            outcomes = self._commit(jobs)
        except Exception as error:
            # One job that the database cannot take must not hold up the others.
            if len(jobs) > 1 and not isinstance(error, sa.exc.OperationalError):
                return [self._attempt([job])[0] for job in jobs]
            if not self._failing:
                _log.error("Cannot store; answers wait in the browsers: %s", database.cause(error))
            self._failing = True
            self._engine.dispose()
            return [Refusal(503, "The study cannot save just now.") for _ in jobs]
        if self._failing:
            _log.warning("The database answers again.")
        self._failing = False
        return outcomes

    def _commit(self, jobs: list[Job]) -> list[Any]:
        # SQLite would go on writing to a file that has been deleted.
        if self._file and self._file.stat().st_ino != self._inode:
            raise RuntimeError(f"{self._file} has been replaced, so start the server again")
        outcomes: dict[int, Any] = {}
        deliveries = {i: job for i, job in enumerate(jobs) if isinstance(job, Delivery)}
        with self._engine.begin() as db:
            if database.served_fingerprint(db) != self.fingerprint:
                raise RuntimeError("another server has changed the design, so stop this one")
            if deliveries:
                outcomes.update(zip(deliveries, deliver(db, [*deliveries.values()]), strict=True))
            for i, job in enumerate(jobs):
                if not isinstance(job, Delivery):
                    try:
                        outcomes[i] = job(db)
                    except Refusal as refusal:
                        outcomes[i] = refusal
        return [outcomes[i] for i in range(len(jobs))]
