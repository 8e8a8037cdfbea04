import asyncio
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from inducta import InputError, study
from inducta.study.store import arrivals, schema
from inducta.study.store.database import REVISION, prepare, revision, transaction
from inducta.study.store.writer import Writer
from tests.study.helpers import LINK, Participant, edit, make_study, ratings


def test_the_migrations_build_the_schema(folder, database):
    with transaction(study.load_study(edit(folder, database=database)), write=True) as db:
        assert compare_metadata(MigrationContext.configure(db), schema.metadata) == []
        assert revision(db) == REVISION


def test_commits_wait_for_the_disk(folder, database):
    query, wanted = "PRAGMA synchronous", 2
    if database != "study.db":
        database += "?options=-csynchronous_commit%3Doff"
        query, wanted = "SHOW synchronous_commit", "on"
    with transaction(study.load_study(edit(folder, database=database)), write=True) as db:
        assert db.exec_driver_sql(query).scalar() == wanted


def test_a_database_of_the_first_format_still_opens(folder, serve):
    """The dump holds one scripted participant, and is never to be regenerated."""
    with closing(sqlite3.connect(folder / "study.db")) as db:
        db.executescript((Path(__file__).parent / "revision_0001.sql").read_text())
    edit(folder, id="first", trials=2, n=2)
    assert ratings(folder) == [0, 1]
    assert serve(folder).get("").status_code == 200


def test_a_database_from_a_later_release_is_left_alone(folder):
    prepare(study.load_study(folder))
    with closing(sqlite3.connect(folder / "study.db")) as db, db:
        db.execute("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(InputError, match=r"revision 9999.*Upgrade"):
        study.status(folder)


def test_responses_fix_the_design_and_nothing_else(folder, serve, database):
    Participant(serve(edit(folder, database=database)), folder).complete()
    prepare(study.load_study(edit(folder, cap=5, title="Renamed", completion_code="NEWCODE")))
    with pytest.raises(InputError, match=r"3 responses.*design\.trials was 3"):
        prepare(study.load_study(edit(folder, trials=4)))
    assert study.status(folder).design_changes == ["design.trials was 3"]
    assert study.load_data(folder).settings["trials"] == 3
    with pytest.raises(InputError, match="task was 'predictability'"):
        prepare(study.load_study(edit(folder, task="prediction")))
    assert ratings(folder) == [0, 1, 2]


def test_the_design_is_free_until_a_real_response(folder, serve):
    old = serve(folder)
    Participant(old, folder, preview=study.load_study(folder).settings.preview_key).complete()
    waiting = Participant(old, folder, **LINK).begin()
    new = serve(edit(folder, trials=5))
    assert waiting.answer(0).status_code == 503
    assert len(Participant(new, folder, **LINK).begin().state["trials"]) == 5


def test_a_database_holds_one_study(folder, tmp_path, database):
    database = str(folder / database) if database == "study.db" else database
    prepare(study.load_study(edit(folder, database=database)))
    other = make_study(tmp_path / "other", database=database)
    for use in (study.load_data, lambda other: prepare(study.load_study(other))):
        with pytest.raises(InputError, match="database of its own"):
            use(other)


def test_an_error_shows_no_password(folder, postgres):
    with pytest.raises(InputError, match="does not exist") as error:
        study.status(edit(folder, database=postgres.url("absent")))
    assert postgres.password not in str(error.value)


def test_a_crowd_shares_a_commit_and_one_bad_job_fails_alone(folder):
    loaded = study.load_study(folder)
    prepare(loaded)
    writer, commits = Writer(loaded), []

    def decline(db, token):
        if not sa.event.contains(db.engine, "commit", count):
            sa.event.listen(db.engine, "commit", count)
        return arrivals.decline(db, loaded, token, False).status

    def count(connection):
        commits.append(connection)

    async def crowd(tokens):
        jobs = (writer.run(decline, token) for token in tokens)
        return await asyncio.gather(*jobs, return_exceptions=True)

    with closing(writer):
        assert asyncio.run(crowd(map(str, range(50)))) == ["declined"] * 50
        assert len(commits) == 1
        before, bad, after = asyncio.run(crowd(["a", None, "b"]))
    assert (before, bad.status, after) == ("declined", 503, "declined")
    assert study.status(folder).participants["declined"] == 52


@pytest.mark.skipif(sys.platform == "win32", reason="Windows does not delete an open file")
def test_a_deleted_database_acknowledges_nothing(folder, serve):
    person = Participant(serve(folder), folder).begin()
    (folder / "study.db").unlink()
    assert person.answer(0).status_code == 503
