"""Keep each participant's stored trials ahead of their responses, and run the task's code."""

import asyncio
import logging
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple, TypeVar

from pydantic_core import from_json, to_json

from inducta.study.problems import describe_failure
from inducta.study.session import Session
from inducta.study.settings import Study
from inducta.study.store import actions
from inducta.study.store.actions import Stored, Visit
from inducta.study.store.reading import decode_trials
from inducta.study.store.refusals import DeadEnd
from inducta.study.store.writer import Writer
from inducta.study.task import Trial

MAX_LOGGED = 100

T = TypeVar("T")
_log = logging.getLogger("uvicorn.error")


class TaskFailure(DeadEnd):
    """The task raised an exception for this participant. A preview is shown its `detail`."""

    def __init__(self, detail: str) -> None:
        super().__init__("failure", 500)
        self.detail = detail


class Run(NamedTuple):
    """One participant's trials and responses, as stored."""

    visit: Visit
    session: Session
    trials: list[Trial]
    responses: list[dict[str, Any]]


class Trials:
    """The task's side of the server. Its code runs in one thread, and outside any transaction."""

    def __init__(self, study: Study, writer: Writer, task_version: str) -> None:
        self._study, self._writer, self._version = study, writer, task_version
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="task")
        self._logged: set[str] = set()

    def close(self) -> None:
        self._thread.shutdown()

    def log(self, fault: str) -> None:
        """Tell the researcher of a fault in the task, once."""
        if fault not in self._logged and len(self._logged) < MAX_LOGGED:
            self._logged.add(fault)
            _log.error("%s", "".join(c if c.isprintable() else " " for c in fault))

    async def compute(self, visit: Visit, work: Callable[..., T], *args: Any) -> T:
        """Run the task's code. If it raises, only this participant is stopped."""
        try:
            return await asyncio.wrap_future(self._thread.submit(work, *args))
        except Exception as error:
            detail = describe_failure(self._study.design, error)
            self.log(f"Participant {visit.pseudonym}: {detail}")
            raise TaskFailure(detail if visit.preview else "") from None

    async def load(self, digest: str) -> Run:
        """The run of the browser whose token has this digest."""
        return self._decode(await self._writer.run(actions.load, digest))

    async def progress(self, digest: str, known: int, stored: Stored) -> dict[str, Any]:
        """Store the trials that are due. Return those past the first `known`, and any feedback."""
        while True:
            run = self._decode(stored)
            progress, step = await self.compute(run.visit, self._advance, run, known)
            if step is None or await self._writer.run(actions.extend, digest, step):
                return progress
            stored = await self._writer.run(actions.load, digest)

    def _decode(self, stored: Stored) -> Run:
        visit = stored.visit
        session = self._study.schedule.session(visit.number, visit.condition, visit.block_order)
        responses = [from_json(response) for response in stored.responses]
        return Run(visit, session, decode_trials(stored.plans), responses)

    def _advance(self, run: Run, known: int) -> tuple[dict[str, Any], actions.Extension | None]:
        visit, session, trials, responses = run
        released, more, done, step = visit.trial_count or 0, visit.more_trials, len(responses), None
        if actions.awaits_trials(visit):
            new, released, more = session.step(trials, responses)
            plan = None
            if new is not None:
                plan = to_json(new, fallback=lambda array: array.tolist()).decode()
                trials = trials[:done] + new
            step = actions.Extension(done, plan, self._version, released, more)
        first = min(known, released)
        progress = {
            "answered": done,
            "first": first,
            "trials": [trial.shown() for trial in trials[first:released]],
            "more": bool(more),
            "total": session.length(trials) if more else released,
            "feedback": session.feedback(trials, responses),
        }
        return progress, step
