"""Time every public call and command, and each job beside its peers.

Run it on a machine that is doing nothing else:

    python -m benchmarks --page docs/speed.md
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from importlib import import_module
from pathlib import Path

import psutil

from benchmarks import page

ROOT = Path(__file__).parent.parent
TOPICS = [
    "concepts",
    "functions",
    "predictability",
    "lmm",
    "glmm",
    "modeling",
    "people",
    "categories",
    "analysis",
    "study",
    "tables",
    "whole",
]
ONE_THREAD = dict.fromkeys(["OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "RAYON_NUM_THREADS"], "1")


def worker(*args: object, **variables: str) -> subprocess.Popen[str]:
    command = [sys.executable, "-m", "benchmarks.worker", *map(str, args)]
    return subprocess.Popen(
        command, stdout=subprocess.PIPE, text=True, cwd=ROOT, env=os.environ | variables
    )


def reply(process: subprocess.Popen[str]) -> dict:
    line = process.stdout.readline()
    if not line:
        sys.exit(f"{' '.join(process.args[2:])} failed.")
    return json.loads(line)


def peak_megabytes(process: subprocess.Popen[str]) -> float:
    """The most memory that a process and its children hold, sampled until it ends."""
    root, peak = psutil.Process(process.pid), 0
    while process.poll() is None:
        with suppress(psutil.Error):
            peak = max(peak, sum(p.memory_info().rss for p in [root, *root.children(True)]))
        time.sleep(0.01)
    return peak / 1e6


def scale(topic: str, index: int, size: int) -> dict:
    """First and later times of one call at one size, in fresh processes."""
    with (
        tempfile.TemporaryDirectory() as folder,
        worker("scale", topic, index, size, folder) as job,
    ):
        arguments = reply(job)["arguments"]
        megabytes = peak_megabytes(job)
        if arguments is None:
            return {**reply(job), "megabytes": megabytes}
        start = time.perf_counter()
        command = [sys.executable, "-m", "inducta", *arguments]
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        with subprocess.Popen(command, cwd=folder, text=True, **quiet) as process:
            megabytes = peak_megabytes(process)
        if process.returncode:
            sys.exit(f"inducta {' '.join(arguments)} failed.")
        return {"first": time.perf_counter() - start, "later": None, "megabytes": megabytes}


def race(topic: str) -> list[dict]:
    """Inducta runs as installed. A peer gets the better of that and of one thread."""
    with worker("contests", topic) as job:
        contests = reply(job)["contests"]
    once = getattr(import_module(f"benchmarks.{topic}"), "ONE_PASS", False)
    if any(contest["peers"] for contest in contests) and not once:
        with worker("contests", topic, **ONE_THREAD) as job:
            for contest, again in zip(contests, reply(job)["contests"], strict=True):
                peers = contest["peers"]
                peers.update({name: min(peers[name], again["peers"][name]) for name in peers})
    return contests


def measure(topic: str) -> dict:
    contests = race(topic)
    scaling = []
    for index, entry in enumerate(import_module(f"benchmarks.{topic}").SCALING):
        runs = [{"size": size, **scale(topic, index, size)} for size in entry.sizes]
        scaling.append({"name": entry.name, "unit": entry.unit, "runs": runs})
    return {"contests": contests, "scaling": scaling}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("topics", nargs="*", help=f"any of {', '.join(TOPICS)}; all by default")
    parser.add_argument("--page", type=Path, help="a page whose tables to replace")
    options = parser.parse_args()
    if unknown := set(options.topics) - set(TOPICS):
        parser.error(f"unknown topics: {', '.join(unknown)}")
    for topic in options.topics or TOPICS:
        measured = measure(topic)
        tables = page.tables(**measured)
        short = page.shortfalls(measured["contests"])
        print(f"## {topic}\n\n{tables}\n", *short, sep="\n", flush=True)
        if options.page:
            page.replace(options.page, topic, tables)


if __name__ == "__main__":
    main()
