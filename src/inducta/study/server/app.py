"""The routes. A reply leaves only after the transaction behind it is on disk."""

import asyncio
import re
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from typing import Any

from fastapi import FastAPI, Request, Response
from pydantic_core import from_json
from starlette.requests import ClientDisconnect

from inducta.study.problems import find_problems
from inducta.study.prolific.signatures import Verifier
from inducta.study.server import messages, site
from inducta.study.server.messages import Arrival, encode, parse
from inducta.study.server.trials import Trials
from inducta.study.settings import Study
from inducta.study.store import actions, arrivals
from inducta.study.store.actions import Answer, Delivery, Stored, Visit
from inducta.study.store.refusals import DeadEnd, Refusal
from inducta.study.store.writer import Writer

_TOKEN = re.compile(r"[0-9a-f]{64}")
_PROLIFIC = "https://app.prolific.com/submissions/complete?cc="
_HEADERS = {"cache-control": "no-store", "x-inducta": "1"}
"""By the second, the page tells this server's reply from a proxy's."""
_ACTIONS = [
    *["answers", "progress", "commit", "resume", "consent", "decline", "comprehension"],
    *["questionnaire", "finish", "withdraw", "preview", "fault"],
]


def _json(content: Any, status: int = 200) -> Response:
    return Response(encode(content), status, _HEADERS, "application/json")


def _committed(visit: Visit) -> dict[str, Any] | None:
    """The part of the next response that already stands."""
    return from_json(visit.committed) if visit.commit_position == visit.answered else None


class Routes:
    """The participant's side of one study."""

    def __init__(self, study: Study) -> None:
        self.study = study
        self.problems = find_problems(study)
        self.site = site.Site(study)
        self.verifier = Verifier(study) if study.settings.prolific.public_key else None
        self.writer = Writer(study)
        self.trials = Trials(study, self.writer, self.site.task_version)
        self.files = self.site.files(self.writer.fingerprint)
        self.edition = f"{study.settings.id}.{self.writer.fingerprint}"
        # Where all trials take the same kind of response, storing one needs no look at its trial.
        kinds = {task.response_model() for task in study.schedule.tasks}
        self.uniform = len(kinds) == 1
        kind: Any = kinds.pop() if self.uniform else messages.AnyResponse
        self.answers_model: Any = messages.Answers.__class_getitem__(kind)
        prolific = study.settings.prolific
        self.endings = {
            stage: {"code": code, "return_url": _PROLIFIC + code}
            for stage, code in [
                ("complete", prolific.completion_code),
                ("declined", prolific.no_consent_code),
                ("failed_comprehension", prolific.failed_comprehension_code),
            ]
        }
        self.endings["complete"]["debrief"] = self.site.debrief

    def _caller(self, request: Request) -> str:
        """The digest of the browser's token, if its page is of this study and this design."""
        token = _TOKEN.fullmatch(request.headers.get("x-token", ""))
        if token is None:
            raise Refusal(401, "The request has no token.")
        if request.headers.get("x-study") != self.edition:
            raise DeadEnd("changed", 412)
        return actions.digest_of(token[0])

    async def _state(self, digest: str, visit: Visit) -> Response:
        """Where the participant stands, with their instructions or trials while they need them."""
        if visit is None:
            return _json({"stage": "consent"})
        state = {
            "stage": visit.status,
            "participant": visit.pseudonym,
            "preview": visit.preview,
            "prolific": visit.source in ("prolific", "unfilled_link"),
            "may_withdraw": visit.owner,
            "tries": visit.comprehension_tries,
            "answered": visit.answered,
            **self.endings.get(visit.status, {}),
        }
        if visit.status == "instructions":
            state |= self.site.instructions[visit.condition or ""]
        elif visit.status == "trials":
            stored, state["questionnaires"] = Stored(visit), []
            if visit.trial_count is not None:
                stored, state["questionnaires"] = await asyncio.gather(
                    self.writer.run(actions.load, digest),
                    self.writer.run(actions.questionnaires_done, visit.number),
                )
            state |= await self.trials.progress(digest, 0, stored)
            state["blocks"] = self.site.blocks[visit.condition or ""]
            state["committed"] = _committed(stored.visit)
        elif visit.status == "complete" and (bonus := self.study.design.procedure.bonus):
            run = await self.trials.load(digest)
            score = await self.trials.compute(visit, run.session.score, run.trials, run.responses)
            state |= {"score": score, "bonus": bonus.amount(score)}
        return _json(state)

    async def file(self, request: Request) -> Response:
        if (found := self.files.get(request.path_params["name"])) is None:
            raise Refusal(404, "There is no such page.")
        return Response(found[0], headers=site.HEADERS, media_type=found[1])

    async def resume(self, request: Request, consents: bool = False) -> Response:
        digest = self._caller(request)
        sent = await parse(request, Arrival)
        link, token = sent.link(self.study.settings), sent.prolific_token
        if self.verifier and sent.preview is None:
            visit = await self.writer.run(self.verifier.arrive, digest, link, token, consents)
        else:
            visit = await self.writer.run(arrivals.arrive, self.study, digest, link, consents)
        return await self._state(digest, visit)

    async def consent(self, request: Request) -> Response:
        return await self.resume(request, consents=True)

    async def decline(self, request: Request) -> Response:
        digest = self._caller(request)
        link = (await parse(request, Arrival)).link(self.study.settings)
        visit = await self.writer.run(arrivals.decline, self.study, digest, link.preview)
        return await self._state(digest, visit)

    async def comprehension(self, request: Request) -> Response:
        digest = self._caller(request)
        sent = await parse(request, messages.Attempt)
        visit = await self.writer.run(
            actions.try_comprehension, self.study, digest, sent.attempt, sent.choices
        )
        return await self._state(digest, visit)

    async def answers(self, request: Request) -> Response:
        digest = self._caller(request)
        sent = await parse(request, self.answers_model)
        responses = [answer.response for answer in sent.answers]
        if not self.uniform:
            responses = await self._checked(digest, sent.answers)
        answers = [
            Answer(
                *(answer.position, response.model_dump_json(), answer.rt_ms, answer.reloaded),
                *(answer.plot_width, answer.plot_height),
                answer.task_version or self.site.task_version,
            )
            for answer, response in zip(sent.answers, responses, strict=True)
        ]
        delivered = self.writer.deliver(Delivery(digest, answers))
        if sent.known is None:
            return _json({"answered": await delivered})
        _, stored = await asyncio.gather(delivered, self.writer.run(actions.load, digest))
        return _json(await self.trials.progress(digest, sent.known, stored))

    async def _checked(self, digest: str, answers: Sequence[Any]) -> list[Any]:
        """Each response, as its own block reads it."""
        run = await self.trials.load(digest)
        if any(answer.position >= len(run.trials) for answer in answers):
            raise Refusal(409, "That trial has not been drawn.")
        tasks = [run.session.parts[run.trials[answer.position].block].task for answer in answers]
        return [
            messages.validate(task.response_model(), answer.response.model_dump_json())
            for task, answer in zip(tasks, answers, strict=True)
        ]

    async def progress(self, request: Request) -> Response:
        digest = self._caller(request)
        sent = await parse(request, messages.Holding)
        stored = await self.writer.run(actions.load, digest)
        return _json(await self.trials.progress(digest, sent.known, stored))

    async def commit(self, request: Request) -> Response:
        digest = self._caller(request)
        sent = await parse(request, messages.Commitment)
        part = encode(sent.part).decode()
        visit = await self.writer.run(actions.commit, digest, sent.position, part)
        return _json({"answered": visit.answered, "committed": _committed(visit)})

    async def questionnaire(self, request: Request) -> Response:
        digest = self._caller(request)
        sent = await parse(request, messages.Form)
        sent.check(self.study.design.procedure.questionnaires)
        answers = encode(sent.answers).decode()
        done = await self.writer.run(actions.store_questionnaire, digest, sent.name, answers)
        return _json({"questionnaires": done})

    async def finish(self, request: Request) -> Response:
        digest = self._caller(request)
        sent = await parse(request, messages.Ending)
        if not self.study.settings.participants.ask_age_and_gender:
            sent = messages.Ending()
        visit, session, trials, responses = await self.trials.load(digest)
        if visit.status != "complete":
            if len(responses) != visit.trial_count or visit.more_trials:
                raise Refusal(409, "Some trials have no stored answer yet.")
            passed = await self.trials.compute(visit, session.checks_passed, trials, responses)
            details = {"age": sent.age, "gender": sent.gender or None}
            details["checks_failed"] = passed.count(False)
            visit = await self.writer.run(actions.finish, self.study, digest, details)
        return await self._state(digest, visit)

    async def withdraw(self, request: Request) -> Response:
        digest = self._caller(request)
        visit = await self.writer.run(actions.withdraw, digest)
        await self.writer.scrub()
        return await self._state(digest, visit)

    async def preview(self, request: Request) -> Response:
        """What only the holder of the preview key sees."""
        self._caller(request)
        sent = await parse(request, Arrival)
        sent.require_preview_key(self.study.settings)
        conditions = list(self.study.design.procedure.conditions)
        return _json({"problems": self.problems, "conditions": conditions, "endings": self.endings})

    async def fault(self, request: Request) -> Response:
        self._caller(request)
        self.trials.log(f"A browser reports: {(await parse(request, messages.Fault)).message}")
        return _json({})


def create_app(study: Study) -> FastAPI:
    """The application for a study whose database has been prepared."""
    routes = Routes(study)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        yield
        routes.trials.close()
        routes.writer.close()

    async def refuse(_: Request, refusal: Any) -> Response:
        reply = {"message": str(refusal)}
        if isinstance(refusal, DeadEnd):
            reply = {"message": study.wording.page[refusal.reason], "reason": refusal.reason}
            reply["detail"] = getattr(refusal, "detail", "")
        return _json(reply, refusal.status)

    async def hung_up(_: Request, __: Any) -> Response:
        return _json({"message": "The request was cut short."}, 400)

    app = FastAPI(
        openapi_url=None,
        lifespan=lifespan,
        redirect_slashes=False,
        # A trace would carry the link, and with it the Prolific IDs.
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    app.add_exception_handler(Refusal, refuse)
    app.add_exception_handler(ClientDisconnect, hung_up)
    for name in _ACTIONS:
        app.add_route(f"/api/{name}", getattr(routes, name), methods=["POST"])
    app.add_route("/{name:path}", routes.file, methods=["GET"])
    return app
