"""The number game and the grammar, beside dense NumPy and memo.

memo needs Python 3.12: set INDUCTA_MEMO_PYTHON to an interpreter that has memo-lang.
"""

import json
import math
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import Contest, Scaling, best_time

SETS = [[16], [15, 22], [2, 4, 8], [16, 8, 2, 64], [16, 23, 19, 20]]
DENSE, SELECTED = "dense NumPy matrix", "NumPy, agreeing rows only"


def _memo(matrix, weights):
    """Seconds and profiles from memo, or None if there is no interpreter for it."""
    import numpy as np

    if not (python := os.environ.get("INDUCTA_MEMO_PYTHON")):
        return None
    with tempfile.TemporaryDirectory() as folder:
        np.savez(path := Path(folder, "space.npz"), matrix=matrix, weights=weights)
        command = [python, "-m", "benchmarks.memo_peer", str(path), json.dumps(SETS)]
        return json.loads(subprocess.check_output(command, cwd=Path(__file__).parents[1]))


def _query(job, space, matrix, prior, targets) -> Contest:
    """Every peer is handed its matrices, and prior × likelihood for each n, ready made."""
    import numpy as np

    sizes = matrix.sum(axis=1)
    ways = pow if space.assumptions.replacement else math.comb
    table = [[1 / (ways(s, n) or math.inf) for s in range(101)] for n in range(5)]
    weights = prior * np.array(table)[:, sizes]
    columns = np.ascontiguousarray(matrix.T)
    layouts = [matrix.astype(float), np.asfortranarray(matrix, dtype=float)]

    def agreeing(examples):
        return columns[np.array(examples) - 1].all(axis=0)

    def dense(examples, floats):
        w = weights[len(examples)] * agreeing(examples)
        return w @ floats / w.sum()

    def selected(examples, floats):
        rows = agreeing(examples).nonzero()[0]
        w = weights[len(examples)][rows]
        return w @ floats.take(rows, axis=0) / w.sum()

    def ours():
        return [space.observe(examples).p_member() for examples in SETS]

    def timed(peer, floats):
        def run():
            return [peer(examples, floats) for examples in SETS]

        np.testing.assert_allclose(run(), ours(), atol=1e-11)
        return best_time(run, budget=0.5) / len(SETS)

    peers = {
        DENSE: min(timed(dense, floats) for floats in layouts),
        SELECTED: min(timed(selected, floats) for floats in (layouts[0], matrix)),
    }
    note = "Mean of five sets of one to four examples, in double precision, after a warm-up."
    if memo := _memo(matrix, weights):
        np.testing.assert_allclose(memo["profiles"], ours(), atol=1e-11)
        peers["memo"] = memo["seconds"] / len(SETS)
    else:
        note += " memo was not run: INDUCTA_MEMO_PYTHON is unset."
    targets = {peer: ratio for peer, ratio in targets.items() if peer in peers}
    return Contest(job, best_time(ours) / len(SETS), peers, targets, note)


def contests() -> Iterator[Contest]:
    import numpy as np

    from inducta import concepts

    game = concepts.number_game()
    frame = game.to_frame()
    matrix = np.array([[x in members for x in game.items] for members in frame["set"]])
    job = "Number game: posterior and whole profile"
    yield _query(job, game, matrix, frame["prior"].to_numpy(), {DENSE: 2, SELECTED: 2})

    def process(*args):
        with tempfile.TemporaryDirectory() as cache:
            env = os.environ | {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": cache}
            command = [sys.executable, *args]
            return best_time(lambda: subprocess.check_output(command, env=env), budget=2)

    peer = 'python -c "import numpy"'
    yield Contest(
        "inducta numbers 2 4 8, whole process",
        process("-m", "inducta", "numbers", "2", "4", "8"),
        {peer: process("-c", "import numpy")},
        {peer: 1 / 3.5},
        "The peer computes nothing. Both have their bytecode cached, as after an install.",
    )

    space = concepts.Space(range(1, 101), [concepts.Grammar()])
    table = space._parts[0]
    job = f"Grammar of {len(space):,} concepts: posterior and whole profile"
    yield _query(job, space, table.matrix, table.prior, {DENSE: 5, SELECTED: 2, "memo": 10})


def _observe(top, examples, **assumed):
    from inducta import concepts

    def call():
        belief = concepts.number_game(max_number=top).assuming(**assumed).observe(examples)
        return belief.p_member(), belief.p_next(), belief.best(5), belief.questions()

    return call


def _scattered(count, top):
    import numpy as np

    return (np.random.default_rng(0).choice(top, count, replace=False) + 1).tolist()


def _call(name, arguments, **options):
    """A call of `concepts.name`, with the arguments that `arguments(concepts)` builds."""
    import pandas  # noqa: F401  (its import is no part of the job)

    from inducta import concepts

    function, args = getattr(concepts, name), arguments(concepts)
    return lambda: function(*args, **options)


def _concept_file(count):
    words = [f"word{i}" for i in range(1000)]
    sets = [f"c{i} = {json.dumps(words[i % 50 :: 20 + i % 31])}" for i in range(count)]
    return "\n".join([f"domain = {json.dumps(words)}", "[families.all.concepts]", *sets])


def _own_command(count):
    Path("words.toml").write_text(_concept_file(count), encoding="utf-8")
    return ["numbers", "--space", "words.toml", "word3"]


def _frame(top):
    return _call("Space", lambda c: (range(1, top + 1), [c.Ranges()]))().to_frame


def _games(concepts):
    return concepts.number_game(), concepts.number_game("tenenbaum")


SCALING = [
    Scaling(
        "concepts.number_game and a query",
        "numbers",
        (100, 100_000, 1_000_000),
        lambda top: _observe(top, [16, 8, 2, 64]),
    ),
    Scaling(
        "Space.observe with outliers, 10,000 numbers",
        "examples",
        (3, 10, 100),
        lambda n: _observe(10_000, _scattered(n, 10_000), outlier_rate=0.1, replacement=True),
    ),
    Scaling("Space.to_frame", "numbers", (30, 100, 1000), _frame),
    Scaling(
        "concepts.Grammar to depth 2",
        "numbers",
        (30, 100, 1000),
        lambda top: _call("number_game", lambda _: ["grammar"], max_number=top),
    ),
    Scaling(
        "concepts.Formulas",
        "binary features",
        (2, 3, 4),
        lambda n: _call("Space", lambda c: (c.Objects([*"abcd"][:n]), [c.Formulas()])),
    ),
    Scaling(
        "concepts.parse_space",
        "concepts",
        (10, 1000, 10_000),
        lambda count: _call("parse_space", lambda _: [_concept_file(count)]),
    ),
    Scaling(
        "concepts.learning_curve to 10 examples",
        "trials",
        (100, 1000, 10_000),
        lambda trials: _call(
            "learning_curve", lambda c: (c.number_game(), range(11)), trials=trials, rng=0
        ),
    ),
    Scaling(
        "concepts.disagreements",
        "sets tried",
        (1000, 10_000, 100_000),
        lambda budget: _call("disagreements", _games, budget=budget, rng=0),
    ),
    Scaling(
        "inducta numbers",
        "numbers",
        (100, 100_000, 1_000_000),
        lambda top: ["numbers", "2", "4", "8", "--max-number", str(top)],
    ),
    Scaling("inducta numbers --space", "concepts", (10, 1000, 10_000), _own_command),
]
