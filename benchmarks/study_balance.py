"""How level the groups end when a third of the simulated arrivals drop out.

python -m benchmarks.study_balance [REPEATS]
"""

import asyncio
import json
import random
import sys
import tempfile
from collections import Counter
from pathlib import Path

from benchmarks.study_load import Caller, Connection, Refused, crowd
from inducta import study
from tests.study import cluster
from tests.study.helpers import Server, extend, make_study

PLACES, AT_ONCE, TRIALS = 200, 50, 4
LEAVES = {2: 1 / 6, 3: 1 / 2}
"""The chance of dropping out, by the points that a condition shows: a third of all arrivals."""
WAYS = [("Prolific", 0.5), ("Prolific", 0), ("plain link", 0)]
"""How people come, and the seconds until one who left is replaced. An answer takes up to 0.1."""


def recruit(folder: Path, port: int, prolific: bool, delay: float, rng: random.Random) -> int:
    """Send people until the places are filled, and count those who were let in."""
    loaded, counts = study.load_study(folder), Counter[str]()

    async def visit(connection: Connection) -> None:
        caller = Caller(connection, loaded)
        own = f"{rng.getrandbits(96):024x}"
        await caller.post("consent", **{"PROLIFIC_PID": own, "SESSION_ID": own} if prolific else {})
        await asyncio.sleep(rng.uniform(0, 0.1))
        state = json.loads(await caller.pass_quiz())
        counts["arrived"] += 1
        leaves = rng.random() < LEAVES[len(state["trials"][0]["stimulus"]["x"])]
        for position in range(rng.randrange(TRIALS) if leaves else TRIALS):
            await asyncio.sleep(rng.uniform(0, 0.1))
            await caller.answer(position, {"rating": 50})
        if not leaves:
            await caller.post("finish")
            counts["complete"] += 1
        else:
            await asyncio.sleep(delay)

    async def seat(connection: Connection, _: int) -> None:
        while counts["complete"] < PLACES:
            # Prolific sends nobody while all of its places are taken.
            if prolific and counts["complete"] + counts["busy"] >= PLACES:
                await asyncio.sleep(0.05)
                continue
            counts["busy"] += 1
            try:
                await visit(connection)
            except Refused:
                await asyncio.sleep(rng.uniform(0.2, 1))
            counts["busy"] -= 1

    crowd(port, AT_ONCE, seat)
    return counts["arrived"]


def run(database: str, workers: int, prolific: bool, delay: float, seed: int) -> str:
    with tempfile.TemporaryDirectory() as name:
        # Prolific replaces people at once. Through a plain link, they have to time out.
        settings = {"abandon_minutes": 30 if prolific else 0.04, "signups_per_minute": 10**5}
        folder = make_study(Path(name), trials=TRIALS, cap=PLACES, database=database, **settings)
        extend(folder, "[conditions.easy]\nn = 2\n[conditions.hard]\nn = 3\n")
        with Server(folder, "--workers", str(workers)) as server:
            arrived = recruit(folder, server.port, prolific, delay, random.Random(seed))
        sizes = [group["complete"] for group in study.status(folder).conditions]
    return f"{arrived} arrivals, groups of {sizes[0]} and {sizes[1]}"


def main(repeats: int) -> None:
    with cluster.running(cluster.find_binaries()) as postgres:
        for seed in range(repeats):
            for way, delay in WAYS:
                stores = {"SQLite": ("study.db", 1), "PostgreSQL": (postgres.new_database(), 2)}
                for name, (database, workers) in stores.items():
                    result = run(database, workers, way == "Prolific", delay, seed)
                    print(f"{name}, {way}, replaced after {delay} s: {result}", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 1)
