import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from inducta import InputError, study
from inducta.study.store.database import prepare
from tests.study.helpers import LINK, PID, Participant, edit, make_study, ratings, served


@pytest.fixture
def saved(folder, tmp_path):
    """A backup with one participant, of a study that went on to two."""
    with served(folder) as client:
        Participant(client, folder, **LINK).complete()
        study.backup(folder, tmp_path / "copy.db")
        Participant(client, folder).complete()
    return tmp_path / "copy.db"


@pytest.fixture
def copied_by_hand(folder, saved):
    """The backup, copied over the database beside the log that a killed server left."""
    with closing(sqlite3.connect(folder / "study.db", isolation_level=None)) as db:
        db.execute("UPDATE responses SET rt_ms = rt_ms + 1")
        log = (folder / "study.db-wal").read_bytes()
    shutil.copy(saved, folder / "study.db")
    (folder / "study.db-wal").write_bytes(log)
    return saved


def test_a_backup_is_one_private_file_and_replaces_nothing(folder, saved):
    assert [path.name for path in saved.parent.glob("*copy*")] == ["copy.db"]
    assert saved.stat().st_mode & 0o077 == 0
    with pytest.raises(InputError, match="exists already"):
        study.backup(folder, saved)
    assert ratings(edit(folder, database="../copy.db")) == [0, 1, 2]


def test_restoring_keeps_the_backup_and_the_earlier_database(folder, saved, cli, serve):
    before = saved.read_bytes()
    done = cli("study", "restore", folder, saved, "--json").json()
    assert (done["responses"], done["withdrawn_again"], saved.read_bytes()) == (3, [], before)
    assert not list(folder.glob(".study*"))
    Participant(serve(folder), folder).begin().answer(0, rating=77)
    assert ratings(folder) == [0, 1, 2, 77]
    assert ratings(edit(folder, database=done["replaced"])) == [0, 1, 2, 0, 1, 2]


def test_a_backup_of_the_first_release_restores(folder, tmp_path):
    with closing(sqlite3.connect(tmp_path / "old.db")) as db:
        db.execute("PRAGMA journal_mode = WAL")
        db.executescript((Path(__file__).parent / "revision_0001.sql").read_text())
    study.restore(edit(folder, id="first", trials=2, n=2), tmp_path / "old.db")
    assert ratings(folder) == [0, 1]
    assert [path.name for path in tmp_path.glob("old*")] == ["old.db"]


def test_a_withdrawal_outlasts_a_restore(folder, saved):
    name = study.withdraw(folder, PID)
    assert study.restore(folder, saved).withdrawn_again == [name]
    assert ratings(folder) == []
    assert PID.encode() not in b"".join(path.read_bytes() for path in folder.glob("*.db*"))


def test_a_backup_beside_an_old_log_is_refused_untouched(folder, copied_by_hand, cli):
    for command in (["status"], ["export"], ["backup", folder / "b.db"], ["withdraw", PID]):
        outcome = cli("study", command[0], folder, *command[1:])
        assert outcome.status == 2
        assert "is damaged" in outcome.err and "inducta study restore" in outcome.err
    with pytest.raises(InputError, match="is damaged"):
        prepare(study.load_study(folder))
    assert (folder / "study.db").read_bytes() == copied_by_hand.read_bytes()

    assert "not known" in cli("study", "restore", folder, copied_by_hand).out
    assert ratings(folder) == [0, 1, 2]


@pytest.mark.parametrize("keep", [0, 50, 8192], ids=["deleted", "no header", "cut short"])
def test_a_lost_database_is_restored(folder, saved, keep):
    path = folder / "study.db"
    if keep:
        path.write_bytes(path.read_bytes()[:keep])
        with pytest.raises(InputError, match="is damaged"):
            study.status(folder)
    else:
        path.unlink()
    assert study.restore(folder, saved).withdrawn_again is None
    assert ratings(folder) == [0, 1, 2]


def test_a_wrong_backup_or_a_running_server_changes_nothing(folder, saved, tmp_path, serve):
    other = make_study(tmp_path / "other")
    prepare(study.load_study(other))
    (tmp_path / "cut.db").write_bytes(saved.read_bytes()[:8192])
    (tmp_path / "empty.db").touch()
    person = Participant(serve(folder), folder).begin()
    files = sorted(folder.iterdir())
    for file, message in [
        (other / "study.db", "holds the study with id"),
        (tmp_path / "cut.db", "Cannot restore"),
        (tmp_path / "empty.db", "holds no study"),
        (folder / "study.toml", "not a database"),
        (folder / "study.db", "own database"),
        (tmp_path / "absent.db", "is not a file"),
        (saved, "is in use"),
    ]:
        with pytest.raises(InputError, match=message):
            study.restore(folder, file)
    assert sorted(folder.iterdir()) == files
    assert person.answer(0, rating=77).status_code == 200
    assert ratings(folder) == [0, 1, 2, 0, 1, 2, 77]
