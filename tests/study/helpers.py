"""Studies, servers and scripted participants for the tests."""

import json
import re
import secrets
import socket
import subprocess
import sys
import textwrap
import threading
import time
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import httpx
import psutil
import uvicorn

from inducta import study
from inducta.study.server.app import create_app
from inducta.study.store.database import prepare

PID, SESSION = "5f8d04a1c9e77b0012ab34cd", "64b1e2f3a4c5d60718293a4b"
LINK = {"PROLIFIC_PID": PID, "STUDY_ID": "60aa00bb11cc22dd33ee44ff", "SESSION_ID": SESSION}
LEARN = str(Path(__file__).parent / "own" / "learn.py")


def edit(folder, **values):
    """Change keys of study.toml, as a researcher would in an editor."""
    path = folder / "study.toml"
    text = path.read_text(encoding="utf-8")
    for key, value in values.items():
        line = f"{key} = {json.dumps(value)}"
        text, count = re.subn(rf"(?m)^(# )?{key} = .*$", lambda _, line=line: line, text, count=1)
        assert count == 1, key
    path.write_text(text, encoding="utf-8")
    return folder


def extend(folder, tables):
    """Add tables to the end of study.toml."""
    with (folder / "study.toml").open("a", encoding="utf-8") as file:
        file.write(textwrap.dedent(tables))
    return folder


def make_study(folder, task="predictability", language="en", **values):
    """A short study: three trials, unless `values` say otherwise."""
    study.new_study(folder, task=task, language=language)
    short = {"sets": 1, "targets_per_set": 3} if task == "numbers" else {"trials": 3}
    return edit(folder, **{**short, "attention_checks": 0, "seed": 1, **values})


def free_port():
    with closing(socket.create_server(("127.0.0.1", 0))) as listener:
        return listener.getsockname()[1]


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def kill_tree(process):
    if process.poll() is None:
        parent = psutil.Process(process.pid)
        for member in [parent, *parent.children(recursive=True)]:
            with suppress(psutil.NoSuchProcess):
                member.kill()


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "The condition never came true."
        time.sleep(0.02)


class Server:
    """`inducta study serve` in a process of its own."""

    def __init__(self, folder, *options):
        self.folder, self.options = folder, options

    def __enter__(self):
        command = [sys.executable, "-m", "inducta", "study", "serve", str(self.folder)]
        self.process = subprocess.Popen(
            [*command, "--port", "0", *self.options],
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
        )
        first = self.process.stdout.readline()
        found = re.fullmatch(r"Serving at (http://127\.0\.0\.1:(\d+)/)\n", first)
        assert found, first + self.kill()
        self.url, self.port = found[1], int(found[2])
        return self

    def kill(self):
        """SIGKILL the server and its workers, and return all that it printed."""
        kill_tree(self.process)
        return "" if self.process.stdout.closed else self.process.communicate()[0]

    def __exit__(self, *_):
        self.kill()


def connect(url):
    return httpx.Client(base_url=url, trust_env=False, verify=False, timeout=60)


@contextmanager
def served(folder, port=0):
    """Run a study in a thread, which starts sooner than a process, and yield a client for it."""
    loaded = study.load_study(folder)
    prepare(loaded)
    config = uvicorn.Config(
        create_app(loaded), port=port, log_config=None, access_log=False, ws="none"
    )
    server = uvicorn.Server(config)
    thread = threading.Thread(target=server.run, daemon=True)
    thread.start()
    wait_until(lambda: server.started)
    try:
        with connect(
            f"http://127.0.0.1:{server.servers[0].sockets[0].getsockname()[1]}/"
        ) as client:
            yield client
    finally:
        server.should_exit = True
        thread.join()


class Participant:
    """Speaks to a server as the page does."""

    def __init__(self, client, folder, **link):
        self.client, self.link = client, link
        loaded = study.load_study(folder)
        self.right = [q.options.index(q.correct) for q in loaded.design.quiz()]
        self.token = secrets.token_hex(32)
        edition = f"{loaded.settings.id}.{loaded.design.fingerprint()}"
        self.headers = {"x-token": self.token, "x-study": edition}

    def post(self, action, body=None):
        return self.client.post(f"api/{action}", json=body or {}, headers=self.headers)

    def do(self, action, body=None):
        response = self.post(action, self.link if action in ("resume", "consent") else body)
        assert response.status_code == 200, response.text
        return response.json()

    def begin(self):
        self.do("consent")
        self.state = self.do("comprehension", {"attempt": 1, "choices": self.right})
        return self

    def answer(self, position, rating=50, rt_ms=900):
        answer = {"position": position, "response": {"rating": rating}, "rt_ms": rt_ms}
        return self.post("answers", {"answers": [answer]})

    def respond(self, position, known=None, **response):
        answer = {"position": position, "response": response, "rt_ms": 900}
        return self.post("answers", {"answers": [answer], "known": known})

    def complete(self, **details):
        for position in range(len(self.begin().state["trials"])):
            assert self.answer(position, rating=position).status_code == 200
        return self.do("finish", details)


def ratings(folder):
    return study.load_data(folder).trials["rating"].tolist()
