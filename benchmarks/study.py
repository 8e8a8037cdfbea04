"""Stored responses a second beside oTree, the wait for adaptive trials, and the commands."""

import os
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import Contest, Scaling

CROWD = 200


def _fill(folder: Path, size: int, database: str = "study.db", workers: int = 1):
    """Run `size` participants through the paper's design, and then kill the server."""
    from benchmarks.study_load import inducta_crowd
    from tests.study.helpers import Participant, Server, connect, make_study

    make_study(folder, trials=50, cap=size, database=database, preview_ids=["warm"])
    with Server(folder, "--workers", str(workers)) as server:
        # The server announces itself before its workers have loaded, so wait for each in turn.
        for _ in range(10 * workers):
            with connect(server.url) as client:
                Participant(client, folder, PROLIFIC_PID="warm").begin()
        return inducta_crowd(folder, server.port, size)


def _checked_load(database: str, workers: int):
    from benchmarks.study_load import rating
    from inducta import study
    from inducta.study.store.reading import read_snapshot

    with tempfile.TemporaryDirectory() as name:
        load = _fill(Path(name), CROWD, database, workers)
        records = read_snapshot(study.load_study(name)).records
    stored = {int(r.prolific_pid, 16): [given["rating"] for given in r.responses] for r in records}
    assert stored == {person: [rating(person, i) for i in range(50)] for person in range(CROWD)}
    return load


def _contest(name: str, load, peer_url: str | None) -> Contest:
    from benchmarks.study_otree import ROUNDS, otree_crowd

    peers = {}
    note = (
        f"{load}. Each simulated participant consents, has 50 stimuli drawn, and sends 50 "
        "responses without pausing, a request each. All of that is timed; p99 is of the responses. "
        "The server is then killed, and every response is checked in the database."
    )
    if program := os.environ.get("INDUCTA_OTREE"):
        peer = otree_crowd(program, CROWD, peer_url)
        peers["oTree"] = 10_000 * peer.seconds / peer.responses
        note += (
            f" oTree, in production mode on the same kind of database: {peer}. Its time is scaled "
            f"from {ROUNDS} one-field rounds, and leaves out its session's set-up and first page."
        )
    job = f"10,000 responses from {CROWD} participants at once, {name}"
    return Contest(job, load.seconds, peers, dict.fromkeys(peers, 10), note)


ADAPTIVE = {
    "numbers": (
        {"adaptive": "hybrid", "sets": 8, "targets_per_set": 10},
        lambda rng: {"yes": rng.random() < 0.5},
    ),
    "prediction": (
        {"adaptive": ["choice", "prediction"], "trials": 30},
        lambda rng: {"choice": rng.choice("ab"), "choice_ms": 900, "prediction": rng.gauss(0, 0.5)},
    ),
}


def adaptive_contest(task: str, answers: int = 10) -> Contest:
    import psutil

    from benchmarks.study_load import adaptive_crowd
    from tests.study.helpers import Server, connect, make_study

    settings, respond = ADAPTIVE[task]
    with tempfile.TemporaryDirectory() as name:
        folder = make_study(Path(name), task, **settings)
        with Server(folder) as server, connect(server.url) as client:
            client.get("")
            process = psutil.Process(server.process.pid)
            before = sum(process.cpu_times()[:2])
            load = adaptive_crowd(folder, server.port, CROWD, answers, respond)
            each = (sum(process.cpu_times()[:2]) - before) / load.responses
    job = f"p99 to the next adaptive `{task}` trial, with {CROWD} participants at once"
    note = (
        f"Each simulated participant gives {answers} responses, one every 2 s, to one server "
        f"process with SQLite. The server spends {1e3 * each:.1f} ms of CPU on each."
    )
    return Contest(job, load.p99, note=note)


def contests() -> Iterator[Contest]:
    from tests.study import cluster

    yield _contest("SQLite", _checked_load("study.db", 1), None)
    if binaries := cluster.find_binaries():
        with cluster.running(binaries) as server:
            load = _checked_load(server.new_database(), 2)
            yield _contest("PostgreSQL, 2 workers", load, server.new_database())
    yield from map(adaptive_contest, ADAPTIVE)


def _command(name: str, *options: str):
    def prepare(size: int) -> list[str]:
        _fill(Path("study"), size)
        return ["study", name, "study", *options]

    return prepare


def _draw(trials: int):
    from inducta import study

    return lambda: study.make_design("predictability", trials=trials).trials_for(1)


def _load(size: int):
    from inducta import study

    _fill(Path("study"), size)
    return lambda: study.load_data("study")


PEOPLE = (5, 50, 500)
SCALING = [
    Scaling("inducta study new", "study", (1,), lambda _: ["study", "new", "study"]),
    Scaling("design.trials_for", "trials", (5, 50, 500), _draw),
    Scaling("study.load_data", "participants", PEOPLE, _load),
    Scaling("inducta study status", "participants", PEOPLE, _command("status")),
    Scaling("inducta study export", "participants", PEOPLE, _command("export")),
    Scaling(
        "inducta study export --format xlsx",
        "participants",
        PEOPLE,
        _command("export", "--format", "xlsx"),
    ),
    Scaling("inducta study backup", "participants", PEOPLE, _command("backup", "copy.db")),
]
