"""A crowd of simulated participants over loopback, who answer as fast as the server lets them.

The client is a bare HTTP/1.1 connection, so that it leaves the machine to the server.
"""

import asyncio
import json
import random
import secrets
import time
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import uvloop


class Refused(RuntimeError):
    """The server turned a request down."""


class Connection:
    """One participant's connection. `timed` requests add their latency to a shared list."""

    def __init__(self, streams: tuple, port: int, latencies: list[float]) -> None:
        self.reader, self.writer = streams
        self.port, self.latencies = port, latencies

    async def send(
        self, path: str, body: str | None = None, headers: str = "", *, timed: bool = False
    ) -> tuple[dict[str, str], bytes]:
        start = time.perf_counter()
        self.writer.write(
            f"{'GET' if body is None else 'POST'} {path} HTTP/1.1\r\n"
            f"host: 127.0.0.1:{self.port}\r\n"
            f"{headers}content-length: {len(body or '')}\r\n\r\n{body or ''}".encode()
        )
        status, *lines = (await self.reader.readuntil(b"\r\n\r\n")).decode().strip().split("\r\n")
        fields = dict(line.split(": ", 1) for line in lines)
        if "content-length" in fields:
            content = await self.reader.readexactly(int(fields["content-length"]))
        else:
            content = await self.reader.readuntil(b"0\r\n\r\n")
        if status.split()[1] not in ("200", "302"):
            raise Refused(f"{path}: {status}: {content[:200]!r}")
        if timed:
            self.latencies.append(time.perf_counter() - start)
        return fields, content


class Caller:
    """Speaks to a study as one participant's page does."""

    def __init__(self, connection: Connection, loaded) -> None:
        self.connection, self.quiz = connection, next(iter(loaded.quizzes.values()))
        edition = f"{loaded.settings.id}.{loaded.design.fingerprint()}"
        self.headers = f"x-study: {edition}\r\nx-token: {secrets.token_hex(32)}\r\n"

    async def post(self, action: str, **body: object) -> bytes:
        path, timed = f"/api/{action}", action == "answers"
        return (await self.connection.send(path, json.dumps(body), self.headers, timed=timed))[1]

    async def pass_quiz(self) -> bytes:
        right = [question.options.index(question.correct) for question in self.quiz]
        return await self.post("comprehension", attempt=1, choices=right)

    async def answer(self, position: int, response: dict, **more: object) -> bytes:
        answers = [{"position": position, "response": response, "rt_ms": 900}]
        return await self.post("answers", answers=answers, **more)


class Load(NamedTuple):
    responses: int
    seconds: float
    p99: float

    def __str__(self) -> str:
        return f"{self.responses / self.seconds:,.0f} a second, p99 {1e3 * self.p99:,.0f} ms"


def rating(person: int, position: int) -> int:
    """What each participant answers, so that the database can be checked afterwards."""
    return (7 * person + position) % 101


def crowd(port: int, size: int, take_part: Callable[[Connection, int], Awaitable[None]]) -> Load:
    """Run `size` participants at once."""
    latencies: list[float] = []

    async def one(person: int) -> None:
        streams = await asyncio.open_connection("127.0.0.1", port)
        await take_part(Connection(streams, port, latencies), person)
        streams[1].close()

    async def everyone() -> None:
        await asyncio.wait_for(asyncio.gather(*map(one, range(size))), 600)

    start = time.perf_counter()
    uvloop.run(everyone())
    return Load(len(latencies), time.perf_counter() - start, float(np.quantile(latencies, 0.99)))


def inducta_crowd(folder: Path, port: int, size: int) -> Load:
    """The whole study, from consent to the code, with a request for each response."""
    from inducta import study

    loaded = study.load_study(folder)

    async def take_part(connection: Connection, person: int) -> None:
        caller = Caller(connection, loaded)
        await caller.post(
            "consent", PROLIFIC_PID=f"{person:024x}", SESSION_ID=secrets.token_hex(12)
        )
        await caller.pass_quiz()
        for position in range(loaded.design.trials + loaded.design.attention_checks):
            await caller.answer(position, {"rating": rating(person, position)})
        await caller.post("finish")

    return crowd(port, size, take_part)


def adaptive_crowd(folder: Path, port: int, size: int, answers: int, respond: Callable) -> Load:
    """Each participant answers every 2 s, and is timed until the next trial has arrived."""
    from inducta import study

    loaded = study.load_study(folder)

    async def take_part(connection: Connection, person: int) -> None:
        caller, rng = Caller(connection, loaded), random.Random(person)
        await asyncio.sleep(rng.uniform(0, 2))
        await caller.post("consent")
        trials = json.loads(await caller.pass_quiz())["trials"]
        start = time.perf_counter()
        for position in range(answers):
            await asyncio.sleep(start + 2 * (position + 1) - time.perf_counter())
            reply = await caller.answer(position, respond(rng), known=len(trials))
            trials += json.loads(reply)["trials"]
            assert len(trials) > position + 1

    return crowd(port, size, take_part)
