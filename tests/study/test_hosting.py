"""Machines as they come: old libraries, careless settings, read-only and full disks, and nginx."""

import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing, contextmanager
from pathlib import Path

import pytest

from inducta import InputError, study
from inducta.study.store.database import prepare
from tests.study.helpers import (
    LINK,
    PID,
    Participant,
    connect,
    edit,
    free_port,
    is_listening,
    ratings,
    served,
    wait_until,
)
from tests.study.pages import doc_block

linux = pytest.mark.skipif(sys.platform != "linux", reason="Uses Linux's file modes and limits")


def inducta(*args, before=()):
    command = [*before, sys.executable, "-B", "-m", "inducta", "study", *map(str, args)]
    return subprocess.run(command, capture_output=True, text=True)


def test_an_old_sqlite_is_refused_before_anyone_consents(folder, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 31, 1))
    monkeypatch.setattr(sqlite3, "sqlite_version", "3.31.1")
    with pytest.raises(InputError, match=r"SQLite 3\.31\.1.*3\.35 or later"):
        prepare(study.load_study(folder))


def test_postgresql_without_fsync_is_read_but_not_served(folder, postgres):
    import psycopg

    def set_fsync(value):
        with psycopg.connect(postgres.url("postgres"), autocommit=True) as db:
            db.execute(f"ALTER SYSTEM SET fsync = {value}")
            db.execute("SELECT pg_reload_conf()")
            wait_until(lambda: db.execute("SHOW fsync").fetchone() == (value,))

    with served(edit(folder, database=postgres.new_database())) as client:
        Participant(client, folder).complete()
    set_fsync("off")
    try:
        with pytest.raises(InputError, match="fsync = on"):
            prepare(study.load_study(folder))
        assert ratings(folder) == [0, 1, 2]
    finally:
        set_fsync("on")


@contextmanager
def read_only(folder):
    """Yield the words to put before a command. Root ignores file modes, unless it gives that up."""
    for path in folder.glob("study.*"):
        path.chmod(0o400)
    folder.chmod(0o500)
    try:
        confined = ["setpriv", "--bounding-set", "-dac_override", "--inh-caps", "-dac_override"]
        yield confined if os.geteuid() == 0 else []
    finally:
        folder.chmod(0o700)


@linux
@pytest.mark.parametrize("index", [True, False], ids=["log and index", "log alone"])
def test_a_read_only_copy_of_a_running_study_exports_whole(folder, tmp_path, serve, index):
    with closing(sqlite3.connect(folder / "study.db")) as reader:
        client = serve(folder)
        # An open read keeps the responses in the log.
        reader.execute("BEGIN")
        reader.execute("SELECT * FROM study").fetchall()
        Participant(client, folder).complete()
        archive = shutil.copytree(folder, tmp_path / "archive")
    if not index:
        (archive / "study.db-shm").unlink()
    with read_only(archive) as confined:
        done = inducta("export", archive, "--out", tmp_path / "out", before=confined)
    assert done.returncode == 0, done.stderr
    assert ratings(tmp_path / "out") == [0, 1, 2]


@linux
def test_a_read_only_study_of_the_first_release_exports(folder, tmp_path):
    with closing(sqlite3.connect(folder / "study.db")) as db:
        db.execute("PRAGMA journal_mode = WAL")
        db.executescript((Path(__file__).parent / "revision_0001.sql").read_text())
    with read_only(edit(folder, id="first", trials=2, n=2)) as confined:
        refused = inducta("export", folder, before=confined)
        done = inducta("export", folder, "--out", tmp_path / "out", before=confined)
    assert refused.returncode == 2 and "--out" in refused.stderr
    assert done.returncode == 0, done.stderr
    assert ratings(tmp_path / "out") == [0, 1]


@linux
@pytest.mark.parametrize("format", ["csv", "xlsx"])
def test_an_export_to_a_full_disk_says_so_and_leaves_nothing(folder, tmp_path, serve, format):
    Participant(serve(edit(folder, trials=10, n=500)), folder).complete()
    out, limit = tmp_path / "out", ["prlimit", "--fsize=50000"]
    done = inducta("export", folder, "--format", format, "--out", out, before=limit)
    assert done.returncode == 2
    (message,) = done.stderr.splitlines()[1:]
    assert message.startswith(f"Error: Cannot write {out}: File too large. Make room")
    assert not out.exists()


def test_the_docs_nginx_logs_no_link(folder, tmp_path):
    program = shutil.which("nginx") or shutil.which("/usr/sbin/nginx")
    if not (program and shutil.which("openssl")):
        pytest.skip("nginx or openssl is not installed")
    certificate = (
        "req -x509 -nodes -newkey rsa:2048 -subj /CN=a -keyout privkey.pem -out fullchain.pem"
    )
    subprocess.run(["openssl", *certificate.split()], cwd=tmp_path, capture_output=True, check=True)
    plain, secure, upstream = free_port(), free_port(), free_port()
    block = doc_block("hosting.md", "proxy_pass")
    for old, new in {
        "listen 80": f"listen 127.0.0.1:{plain}",
        "listen 443": f"listen 127.0.0.1:{secure}",
        ":8000": f":{upstream}",
        "/etc/letsencrypt/live/study.example.org/": "",
    }.items():
        assert old in block
        block = block.replace(old, new)
    kinds = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"]
    folders = " ".join(f"{kind}_temp_path {kind};" for kind in kinds)
    # As on Debian, both logs are on for every server that does not turn them off.
    (tmp_path / "nginx.conf").write_text(
        "daemon off; master_process off; pid pid; error_log error.log; events {} http {"
        f"access_log access.log; {folders} {block} }}"
    )
    command = [program, "-p", tmp_path, "-c", "nginx.conf"]
    with (
        subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as nginx,
        connect(f"https://127.0.0.1:{secure}/my-study/") as client,
    ):
        try:
            wait_until(lambda: is_listening(secure))
            redirect = client.get(f"http://127.0.0.1:{plain}/my-study/", params=LINK)
            assert redirect.headers["location"].startswith("https://127.0.0.1/my-study/?PROLIFIC")
            assert client.get("", params=LINK).status_code == 502
            with served(folder, upstream):
                assert client.get("", params=LINK).status_code == 200
        finally:
            nginx.terminate()
        logs = nginx.stderr.read()
    assert PID not in logs + "".join(path.read_text() for path in tmp_path.glob("*.log"))
