import os
import signal
import socket
import subprocess
import sys
import threading
import time
from contextlib import ExitStack
from functools import partial

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from inducta import InputError, errors, parallel
from inducta.parallel import run_jobs

SEEDS = np.random.SeedSequence(0).spawn(24)


def make_job():
    """A closure, which travels by value: workers cannot import this module."""

    def job(seed):
        a = np.random.default_rng(seed).normal(size=(150, 150))
        threads = max(pool["num_threads"] for pool in threadpool_info())
        return float(np.linalg.slogdet(a @ a.T)[1]), threads

    return job


@pytest.fixture(scope="module")
def expected():
    with threadpool_limits(1):
        return [make_job()(seed) for seed in SEEDS]


@pytest.mark.parametrize("workers", [None, 1, 2])
def test_answers_do_not_depend_on_workers_or_threads(workers, expected):
    calls = []
    with threadpool_limits(2):
        answers = run_jobs(make_job(), SEEDS, workers=workers, progress=lambda *c: calls.append(c))
        assert max(pool["num_threads"] for pool in threadpool_info()) == 2
    assert answers == expected
    assert calls == [(done, 24) for done in range(1, 25)]


def test_quick_work_stays_here_and_slow_work_moves_to_processes(monkeypatch):
    monkeypatch.setattr("joblib.cpu_count", lambda: 2)
    assert set(run_jobs(lambda _: os.getpid(), range(6))) == {os.getpid()}
    monkeypatch.setattr(parallel, "_WORTH_PROCESSES", 0.0)
    here = [pid == os.getpid() for pid in run_jobs(lambda _: os.getpid(), range(6))]
    assert here == [True, True, False, False, False, False]


def test_work_known_to_be_long_starts_in_processes(monkeypatch):
    monkeypatch.setattr("joblib.cpu_count", lambda: 2)
    assert os.getpid() not in run_jobs(lambda _: os.getpid(), range(2), expected_seconds=100)
    assert run_jobs(lambda _: os.getpid(), [0], expected_seconds=100) == [os.getpid()]
    alone = run_jobs(lambda _: os.getpid(), range(2), workers=1, expected_seconds=100)
    assert alone == [os.getpid()] * 2


def test_no_jobs():
    assert run_jobs(abs, [], workers=2) == []


def test_a_jobs_error_reaches_the_caller():
    with pytest.raises(InputError, match="Unknown colour 'teal'"):
        run_jobs(partial(errors.choose, "colour", known=["red"]), ["red", "teal"], workers=2)


def test_a_dead_process_is_an_error():
    with pytest.raises(ChildProcessError, match="worker process died"):
        run_jobs(os._exit, [1, 1], workers=2)


@pytest.mark.skipif(os.name != "posix", reason="Only POSIX passes this on to a new process")
def test_workers_leave_ctrl_c_to_their_parent():
    before = signal.getsignal(signal.SIGINT)
    assert run_jobs(signal.getsignal, [signal.SIGINT] * 2, workers=2) == [signal.SIG_IGN] * 2
    assert signal.getsignal(signal.SIGINT) is before


def test_bad_options(monkeypatch):
    with pytest.raises(InputError, match="at least 1"):
        run_jobs(abs, [1], workers=0)
    with pytest.raises(InputError, match="not both"):
        run_jobs(abs, [1], workers=2, scheduler="127.0.0.1:1")
    monkeypatch.setattr(errors, "find_spec", lambda name: None)
    with pytest.raises(InputError, match=r"\[cluster\]"):
        run_jobs(abs, [1], scheduler="127.0.0.1:1")


def test_an_unreachable_scheduler_is_named(monkeypatch):
    monkeypatch.setattr(parallel, "_PATIENCE", 0.2)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(InputError, match="No Dask scheduler answers at"):
            run_jobs(abs, [1], scheduler=f"127.0.0.1:{deaf.getsockname()[1]}")


def test_a_cluster_gives_the_same_answers_though_a_worker_is_killed(
    expected, tmp_path, monkeypatch
):
    from distributed import Client, LocalCluster

    job = make_job()

    def stalling(seed):
        """The first worker to get here leaves its name and hangs, in the middle of a job."""
        try:
            (tmp_path / "stalled").mkdir()
        except FileExistsError:
            return job(seed)
        (tmp_path / "stalled" / str(os.getpid())).touch()
        return time.sleep(60)

    def kill_the_stalled_worker():
        for _ in range(600):
            for name in tmp_path.glob("stalled/*"):
                return processes[int(name.name)].kill()
            time.sleep(0.05)
        return None

    with ExitStack() as stack:
        cluster = stack.enter_context(
            LocalCluster(
                n_workers=0,
                host="127.0.0.1",
                dashboard_address=None,
                scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
            )
        )
        address = cluster.scheduler_address
        with monkeypatch.context() as patch, pytest.raises(InputError, match="has no workers"):
            patch.setattr(parallel, "_PATIENCE", 0.5)
            run_jobs(abs, [1], scheduler=address)

        command = [sys.executable, "-m", "distributed.cli.dask_worker", address, "--no-nanny"]
        command += ["--nthreads=1", "--host=127.0.0.1", "--no-dashboard"]
        command += ["--dashboard-address=127.0.0.1:0", f"--local-directory={tmp_path}"]
        processes = {}
        for _ in range(2):
            process = stack.enter_context(subprocess.Popen(command, stderr=subprocess.DEVNULL))
            stack.callback(process.kill)
            processes[process.pid] = process
        with Client(address) as client:
            client.wait_for_workers(2, timeout=60)

        threading.Thread(target=kill_the_stalled_worker, daemon=True).start()
        answers = run_jobs(stalling, SEEDS, scheduler=address)
        assert sum(process.poll() is not None for process in processes.values()) == 1
        assert answers == expected

        monkeypatch.setattr(parallel, "_PATIENCE", 0.5)
        monkeypatch.setattr(parallel, "_PATIENCE_FOR_REPLACEMENTS", 0.1)
        with pytest.raises(ConnectionError, match="workers died"):
            run_jobs(os._exit, [1], scheduler=address)
