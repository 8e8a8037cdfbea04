"""The real command, in real processes."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import httpx
import psutil

from inducta import study
from tests.study.helpers import (
    LINK,
    Participant,
    Server,
    connect,
    edit,
    is_listening,
    make_study,
    served,
    wait_until,
)

CROWD, TRIALS = 16, 200


def test_sigkill_under_load_loses_no_acknowledged_response(folder, database):
    edit(folder, database=database, trials=TRIALS, n=2, cap=CROWD)
    workers = "1" if database == "study.db" else "2"
    acknowledged = {}

    def answer_until_cut_off(person):
        name = person.begin().state["participant"]
        with suppress(httpx.TransportError):
            for position in range(TRIALS):
                acknowledged[name] = person.answer(position, position % 100).json()["answered"]

    with (
        Server(folder, "--workers", workers) as server,
        connect(server.url) as client,
        ThreadPoolExecutor(CROWD) as pool,
    ):
        # More ask for a place than there are, all at once and through every worker.
        crowd = [Participant(client, folder) for _ in range(2 * CROWD)]
        list(pool.map(lambda person: person.do("consent"), crowd))
        passing = {"attempt": 1, "choices": crowd[0].right}
        replies = pool.map(lambda person: person.post("comprehension", passing).status_code, crowd)
        crowd = [person for person, status in zip(crowd, replies, strict=True) if status == 200]
        assert len(crowd) == CROWD

        runs = pool.map(answer_until_cut_off, crowd)
        wait_until(lambda: len(acknowledged) == CROWD and sum(acknowledged.copy().values()) > 300)
        assert client.get("", params=LINK).status_code == 200
        printed = server.kill()
        list(runs)
        assert sum(acknowledged.values()) < CROWD * TRIALS
        assert not any(secret in printed for secret in [*LINK.values(), crowd[0].token])

    with served(folder) as restarted:
        stored = study.load_data(folder).trials.groupby("participant")["rating"].agg(list)
        for person in crowd:
            person.client = restarted
            state = person.do("resume")
            name, count = state["participant"], state["answered"]
            assert count - acknowledged[name] in (0, 1)
            assert stored[name] == [position % 100 for position in range(count)]
            assert state["trials"] == person.state["trials"]


def test_workers_give_up_the_port_when_their_supervisor_is_killed(tmp_path):
    folder = make_study(tmp_path, "numbers", examples=[[16]])
    with Server(folder, "--workers", "2") as server, connect(server.url) as client:
        assert client.get("").status_code == 200
        workers = psutil.Process(server.process.pid).children()
        server.process.kill()
        try:
            wait_until(lambda: not is_listening(server.port))
        finally:
            for worker in workers:
                with suppress(psutil.NoSuchProcess):
                    worker.kill()
