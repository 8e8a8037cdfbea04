import sqlite3
from contextlib import closing, contextmanager

import pytest

from inducta import InputError, study
from inducta.study import withdrawal
from inducta.study.store import database, writer
from tests.study.helpers import LINK, PID, Participant, ratings, wait_until


def holds_the_id(folder):
    return any(
        PID.encode() in (folder / name).read_bytes() for name in ("study.db", "study.db-wal")
    )


@contextmanager
def reader(folder):
    with closing(sqlite3.connect(folder / "study.db", isolation_level=None)) as db:
        db.execute("BEGIN")
        db.execute("SELECT * FROM participants").fetchall()
        yield


def test_a_researcher_can_withdraw_a_participant(folder, serve):
    client = serve(folder)
    names = [Participant(client, folder, **link).complete()["participant"] for link in (LINK, {})]
    with pytest.raises(InputError, match="No participant"):
        study.withdraw(folder, "nobody")
    assert holds_the_id(folder)
    assert study.withdraw(folder, PID) == names[0]
    assert set(study.load_data(folder).trials["participant"]) == {names[1]}
    assert not holds_the_id(folder)
    study.withdraw(folder, names[1])
    assert ratings(folder) == []


@pytest.mark.parametrize("by", ["participant", "researcher"])
def test_a_reader_stalls_nobody_and_the_id_goes_when_it_ends(folder, serve, monkeypatch, by):
    # A wait for the reader would now outlast the client's patience.
    monkeypatch.setattr(database, "_LOCK_SECONDS", 90)
    monkeypatch.setattr(writer, "SCRUB_SECONDS", 0.05)
    monkeypatch.setattr(withdrawal, "READER_SECONDS", 0.1)
    client = serve(folder)
    leaving, staying = (Participant(client, folder, **link).begin() for link in (LINK, {}))
    with reader(folder):
        if by == "participant":
            assert leaving.do("withdraw")["stage"] == "withdrawn"
        else:
            with pytest.raises(InputError, match=r"is withdrawn.*another program reads"):
                study.withdraw(folder, PID)
        assert staying.answer(0).status_code == 200
    wait_until(lambda: not holds_the_id(folder))
    assert ratings(folder) == [50]
