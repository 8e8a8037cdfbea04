"""Compiled loops outlive their tools: the cache, the JIT, and llvmlite's typed pointers."""

import os
import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose

from inducta.files import run_file

SOURCE = """
from inducta.compiled import compiled

@compiled
def total(values):
    return (2 * values).sum()
"""


def load_and_run(path):
    """How many signatures came from the cache."""
    loop = run_file(path).total
    assert loop(np.arange(4.0)) == 12
    return sum(loop.stats.cache_hits.values())


@pytest.fixture
def source(tmp_path, monkeypatch):
    monkeypatch.setattr("numba.config.CACHE_DIR", "")
    path = tmp_path / "loop.py"
    path.write_text(SOURCE)
    return path


def test_a_damaged_cache_is_replaced(source):
    assert [load_and_run(source), load_and_run(source)] == [0, 1]
    (cached,) = source.parent.rglob("*.nbc")
    content = cached.read_bytes()
    for damaged in (b"", content[:500], content[:900] + b"\xff" * 64 + content[964:]):
        cached.write_bytes(damaged)
        assert [load_and_run(source), load_and_run(source)] == [0, 1]
    cached.unlink()
    cached.mkdir()
    assert load_and_run(source) == 0


def test_a_change_in_a_neighbouring_file_compiles_afresh(source):
    from inducta.compiled import _sources

    load_and_run(source)
    source.with_name("helper.py").write_text("SCALE = 3")
    _sources.cache_clear()
    assert load_and_run(source) == 0


def test_no_writable_folder(source, monkeypatch):
    source.with_name("__pycache__").write_text("A file is in the way.")
    for name in ("HOME", "XDG_CACHE_HOME"):
        monkeypatch.setenv(name, str(source))
    assert [load_and_run(source), load_and_run(source)] == [0, 0]


TOUR = """
import numpy as np
from inducta.functions import *
from inducta.functions import batch

x = np.linspace(0, 5, 7) ** 1.3
gp = GP(Matern(2), noise_variance=0.1)
results = [likelihood_terms(2, x, np.sin(x), [1, 2], 0.1)]
if EVERYTHING:
    posterior = gp.condition(x, np.sin(x), noise_variance=0.1 + x)
    one, long = np.zeros(1, int), np.arange(210.0)
    both = GP(Matern(2) + Matern(2, length_scale=9), noise_variance=0.1)
    results += [
        posterior.predict([1.0, 2.0]),
        gp.log_likelihood(x, np.sin(x)), gp.sample(x, rng=0), posterior.sample(x, rng=0),
        posterior.covariance([1.0, 2.0]), learning_curve(gp, [1, 3], trials=2).to_numpy(),
        next_inputs(gp, x, inputs=Empirical([0.5, 4.5, 9.0])),
        batch.generalization_errors([x], [gp], one, one, inputs=Uniform(), rough=True),
        both.log_likelihood(long, np.sin(long)), both.condition(long, np.sin(long)).predict([2.5]),
    ]
numbers = np.concatenate([np.ravel(result) for result in results])
"""


@pytest.mark.parametrize(
    ("setting", "everything"),
    [({"NUMBA_DISABLE_JIT": "1"}, True), ({"LLVMLITE_ENABLE_IR_LAYER_TYPED_POINTERS": "0"}, False)],
    ids=["without the JIT", "opaque pointers"],
)
def test_the_same_numbers(setting, everything, tmp_path):
    code, names = f"EVERYTHING = {everything}\n{TOUR}", {}
    exec(code, names)
    ran = subprocess.run(
        [sys.executable, "-W", "error::RuntimeWarning", "-c", f"{code}print(*numbers)"],
        env=os.environ | setting | {"NUMBA_CACHE_DIR": str(tmp_path)},
        capture_output=True,
        text=True,
    )
    assert ran.returncode == 0, ran.stderr
    assert_allclose(np.array(ran.stdout.split(), dtype=float), names["numbers"], atol=1e-9)
