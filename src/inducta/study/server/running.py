"""Run a study under Uvicorn."""

import multiprocessing
import os
import signal
import socket
import sys
import threading
from collections.abc import Callable
from contextlib import suppress

import uvicorn
from fastapi import FastAPI
from uvicorn.supervisors import Multiprocess

from inducta.errors import InputError
from inducta.study.problems import find_problems
from inducta.study.prolific.signatures import Verifier
from inducta.study.server.app import create_app
from inducta.study.server.site import Site
from inducta.study.settings import Study, load_study
from inducta.study.store.database import prepare

_FOLDER = "INDUCTA_STUDY_FOLDER"


def _stop_after(supervisor: multiprocessing.process.BaseProcess) -> None:
    """A worker that outlived a killed supervisor would keep the port from the next one."""
    supervisor.join()
    signal.raise_signal(signal.SIGTERM)


def worker_app() -> FastAPI:
    """The application of one worker process, with its compiled code loaded."""
    if supervisor := multiprocessing.parent_process():
        threading.Thread(target=_stop_after, args=[supervisor], daemon=True).start()
    return create_app(load_study(os.environ[_FOLDER]))


def serve(
    study: Study,
    *,
    host: str = "127.0.0.1",
    port: int = 8000,
    workers: int = 1,
    announce: Callable[[str], None] = print,
) -> None:
    """Serve until interrupted. Warnings about the task and its texts go to standard error.

    Args:
        study: From `load_study`.
        host: The address to listen on.
        port: Its port; 0 takes a free one.
        workers: Server processes. Several suit PostgreSQL.
        announce: Gets the study's address once all checks have passed.

    Example:
        >>> from inducta import study
        >>> study.serve(study.load_study("my-study"), port=8000)  # doctest: +SKIP
    """
    problems = find_problems(study)
    Site(study)
    if study.settings.prolific.public_key:
        Verifier(study)
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        raise InputError(
            f"Cannot listen on {host}, port {port}: {str(error.strerror).partition(' (')[0]}. "
            "Choose another --port or --host."
        ) from None
    with listener, suppress(KeyboardInterrupt):
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        prepare(study)
        os.environ[_FOLDER] = str(study.folder.resolve())
        config = uvicorn.Config(
            f"{__name__}:worker_app",
            factory=True,
            workers=workers,
            # A request's line would show the Prolific IDs, beside the participant's address.
            access_log=False,
            log_level="warning",
            proxy_headers=False,
            server_header=False,
            ws="none",
            timeout_keep_alive=130,
            timeout_graceful_shutdown=10,
            timeout_worker_healthcheck=60,
        )
        name = f"[{host}]" if ":" in host else host
        announce(f"http://{name}:{listener.getsockname()[1]}/")
        for problem in problems:
            print(f"Warning: {problem}", file=sys.stderr, flush=True)
        if workers > 1:
            Multiprocess(config, sockets=[listener]).run()
        else:
            uvicorn.Server(config).run([listener])
