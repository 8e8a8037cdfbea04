"""What a browser may send, and the JSON that it gets."""

import hmac
import re
from collections.abc import Sequence
from typing import Annotated, Any, Generic, TypeVar

from fastapi import Request
from pydantic import BaseModel, ConfigDict, Field, ValidationError
from pydantic_core import to_json

from inducta.study.questionnaires import Questionnaire
from inducta.study.records import PROLIFIC_ID
from inducta.study.settings import Settings
from inducta.study.store.actions import TRIES
from inducta.study.store.arrivals import Link
from inducta.study.store.refusals import DeadEnd, Refusal
from inducta.study.strict import Strict

MAX_BYTES = 65_536

R = TypeVar("R", bound=BaseModel)
Text = Annotated[str, Field(max_length=128, pattern=r"^[^\x00-\x1f\x7f]*$")]
Count = Annotated[int, Field(ge=0, lt=2**31)]
_PLACEHOLDER = re.compile(
    r"[{}%<>\ufffd]|^(PROLIFIC_PID|STUDY_ID|SESSION_ID|null|undefined)$", re.I
)


class Arrival(Strict):
    """The parameters of the link, as they stand in it, and how many used it in this browser."""

    PROLIFIC_PID: Text = ""
    STUDY_ID: Text = ""
    SESSION_ID: Text = ""
    prolific_token: Annotated[str, Field(max_length=8192)] = ""
    preview: Text | None = None
    condition: Text = ""
    earlier_in_browser: Count = 0

    def require_preview_key(self, settings: Settings) -> None:
        if not hmac.compare_digest((self.preview or "").encode(), settings.preview_key.encode()):
            raise DeadEnd("wrong_preview_key")

    def link(self, settings: Settings) -> Link:
        pid, study_id, session_id = (
            None if _PLACEHOLDER.search(value) else value.strip() or None
            for value in (self.PROLIFIC_PID, self.STUDY_ID, self.SESSION_ID)
        )
        known: dict[str, Any] = {"earlier_in_browser": self.earlier_in_browser}
        if self.preview is not None:
            self.require_preview_key(settings)
            known["condition"] = self.condition if self.condition in settings.conditions else ""
        preview = self.preview is not None or pid in settings.prolific.preview_ids
        if pid is None:
            return Link("unfilled_link" if self.PROLIFIC_PID else "link", preview, **known)
        # An ID of another form, without a STUDY_ID, is one that the researcher handed out.
        source = "prolific" if study_id or PROLIFIC_ID.fullmatch(pid) else "link"
        return Link(source, preview, pid, study_id, session_id, **known)


class Attempt(Strict):
    attempt: int = Field(ge=1, le=TRIES)
    choices: list[Annotated[int, Field(ge=0)]]


class AnyResponse(BaseModel):
    """A response that is checked once its trial is known."""

    model_config = ConfigDict(extra="allow")


class TrialAnswer(Strict, Generic[R]):
    position: Count
    response: R
    rt_ms: Count
    reloaded: bool | None = None
    plot_width: Count | None = None
    plot_height: Count | None = None
    task_version: Annotated[str, Field(pattern="^v[0-9a-f]{7}$")] | None = None


class Holding(Strict):
    """How many trials the browser has."""

    known: Count


class Answers(Strict, Generic[R]):
    """With `known`, the browser waits for feedback or for further trials."""

    answers: list[TrialAnswer[R]] = Field(min_length=1, max_length=100)
    known: Count | None = None


class Commitment(Strict):
    position: Count
    part: dict[Text, Text | bool | int | float] = Field(max_length=20)


class Form(Strict):
    name: Text
    answers: dict[str, Any]

    def check(self, questionnaires: Sequence[Questionnaire]) -> None:
        form = next((form for form in questionnaires if form.name == self.name), None)
        if form is None or set(self.answers) != {item.name for item in form.items}:
            raise Refusal(422, "There is no such questionnaire.")
        for item in form.items:
            if not item.allows(self.answers[item.name]):
                raise Refusal(422, f"{form.name}.{item.name} does not take this answer.")


class Fault(Strict):
    message: str = Field(max_length=500)


class Ending(Strict):
    age: Annotated[int, Field(ge=1, le=120)] | None = None
    gender: Text | None = None


async def parse(request: Request, model: type[R]) -> R:
    """The request's JSON body, which is never read past its limit."""
    body = b""
    async for chunk in request.stream():
        body += chunk
        if len(body) > MAX_BYTES:
            raise Refusal(413, f"A request may hold at most {MAX_BYTES:,} bytes.")
    return validate(model, body)


def validate(model: type[R], body: str | bytes) -> R:
    """JSON as a model, or a refusal that names the first mistake."""
    try:
        return model.model_validate_json(body)
    except ValidationError as error:
        fault = error.errors()[0]
        where = ".".join(map(str, fault["loc"])) or "The request"
        raise Refusal(422, f"{where:.80}: {fault['msg']}") from None


def encode(content: Any) -> bytes:
    """JSON that a browser can read, from values that may hold arrays or NaN."""
    return to_json(content, inf_nan_mode="null", fallback=lambda array: array.tolist())
