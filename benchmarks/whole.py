"""`inducta replicate`."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import Contest, Scaling, best_time


def contests() -> Iterator[Contest]:
    with tempfile.TemporaryDirectory() as folder:
        environment = {**os.environ, "NUMBA_CACHE_DIR": str(Path(folder, "cache"))}
        command = [sys.executable, "-m", "inducta", "replicate"]

        def replicate() -> None:
            subprocess.run(command, cwd=folder, env=environment, check=True, capture_output=True)

        first = best_time(replicate, warm_up=False)
        yield Contest("`inducta replicate`, first run", first, note="It also compiles.")
        later = best_time(replicate, warm_up=False)
        yield Contest("`inducta replicate`, later runs", later)


SCALING = [
    Scaling(
        "inducta replicate",
        "trials",
        (1_000, 10_000, 100_000),
        lambda trials: ["replicate", "--trials", str(trials)],
    ),
]
