"""Run many independent jobs: in this process, on this machine's cores, or on a Dask cluster."""

import signal
import threading
import time
import warnings
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, CancelledError
from contextlib import closing, contextmanager
from functools import partial
from typing import Any, TypeVar

from inducta.errors import InputError, require_extra
from inducta.threads import one_thread, thread_pools

Job = TypeVar("Job")
Answer = TypeVar("Answer")

_WORTH_PROCESSES = 12.0
"""Seconds of work left at which starting processes, and importing in each, pays for itself."""

_PATIENCE = 3.0
"""Seconds to wait for a scheduler to answer."""

_PATIENCE_FOR_REPLACEMENTS = 60.0
"""Seconds to wait for a new worker once all have died."""


def run_jobs(
    function: Callable[[Job], Answer],
    jobs: Iterable[Job],
    *,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Callable[[int, int], None] | None = None,
    expected_seconds: float = 0.0,
) -> list[Answer]:
    """`[function(job) for job in jobs]`, with the same answers wherever the jobs run.

    Linear algebra runs on one thread in every job, because the order of a sum depends on the
    number of threads. A job that draws random numbers must carry its own seed, such as one of
    `numpy.random.SeedSequence(seed).spawn(count)`.

    `workers` is the number of processes. By default the jobs start in this process, and move to
    all cores if enough work is left, or at once if `expected_seconds` for them all says so.
    `scheduler` is the address of a Dask scheduler, which runs a job again if its worker dies.
    `progress(done, total)` is called after each job.
    """
    jobs = list(jobs)
    if workers is not None and workers < 1:
        raise InputError(f"workers must be at least 1, not {workers}.")
    if scheduler is not None and workers is not None:
        raise InputError("Give workers or scheduler, not both: a scheduler has its own workers.")

    if scheduler is not None:
        stream = _on_cluster(function, jobs, scheduler)
    else:
        stream = _on_this_machine(function, jobs, workers, expected_seconds)
    answers: list[Answer] = []
    with closing(stream):
        for answer in stream:
            answers.append(answer)
            if progress is not None:
                progress(len(answers), len(jobs))
    return answers


def _on_this_machine(
    function: Callable, jobs: Sequence, workers: int | None, expected: float
) -> Generator:
    from joblib import Parallel, cpu_count, delayed

    processes = workers or cpu_count()
    done, seconds = 0, 0.0
    with one_thread():
        while done < len(jobs):
            left = len(jobs) - done
            remaining = seconds / (done - 1) * left if done > 1 else expected
            if min(processes, left) > 1 and (workers or remaining > _WORTH_PROCESSES):
                break
            start = time.perf_counter()
            yield function(jobs[done])
            # The first job also pays for imports and compilation, so it predicts nothing.
            seconds += time.perf_counter() - start if done else 0.0
            done += 1
    if done < len(jobs):
        # joblib replaces a worker whose memory has grown, which loses no job.
        warnings.filterwarnings("ignore", "A worker stopped while some jobs", UserWarning)
        pool = Parallel(n_jobs=min(processes, len(jobs) - done), return_as="generator")
        try:
            with _deaf_to_interrupts():
                # Starting the workers on empty jobs keeps this moment short.
                started = pool(delayed(int)() for _ in range(processes))
            list(started)
            yield from pool(delayed(_run)(job, function) for job in jobs[done:])
        except BrokenExecutor as error:
            raise ChildProcessError(
                "A worker process died, perhaps for lack of memory. Try fewer workers."
            ) from error


@contextmanager
def _deaf_to_interrupts() -> Iterator[None]:
    """Processes that start in this block leave Ctrl-C to their parent, which then ends them."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)


def _on_cluster(function: Callable, jobs: Sequence, address: str) -> Generator:
    """Submit to Dask itself: joblib's back end waits for ever on a job that Dask gives up."""
    require_extra("distributed", "cluster")
    from distributed import KilledWorker
    from distributed.comm import CommClosedError

    with _connect(address) as client:
        try:
            # The function is sent once, as a task that Dask can repeat if its worker dies.
            shared = client.submit(lambda: function, pure=False)
            futures = [client.submit(partial(_run, job), shared, pure=False) for job in jobs]
            for future in futures:
                yield _result(client, future)
        except (CancelledError, CommClosedError, KilledWorker) as error:
            cause = "a job kills its workers" if isinstance(error, KilledWorker) else "it was lost"
            raise ConnectionError(f"The Dask cluster at {address} stopped: {cause}.") from error


def _result(client: Any, future: Any) -> Any:
    while True:
        try:
            return future.result(timeout=_PATIENCE)
        except TimeoutError:
            if future.status == "error":
                return future.result()  # Raises the job's own error.
            if not _has_workers(client, _PATIENCE_FOR_REPLACEMENTS):
                raise ConnectionError("All the Dask workers died, and none came back.") from None


def _has_workers(client: Any, seconds: float) -> bool:
    try:
        client.wait_for_workers(1, timeout=seconds)
    except TimeoutError:
        return False
    return True


@contextmanager
def _connect(address: str) -> Iterator[Any]:
    from distributed import Client

    try:
        client = Client(address, timeout=_PATIENCE, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {address!r}. "
            "Start one with `dask scheduler`, and give the address that it prints."
        ) from error
    with client:
        if not _has_workers(client, _PATIENCE):
            raise InputError(
                f"The Dask scheduler at {address} has no workers. "
                f"Start one with `dask worker {address}`."
            )
        yield client


def _run(job: Job, function: Callable[[Job], Answer]) -> Answer:
    # The limit is never lifted: another thread of this worker may be in the middle of a job.
    thread_pools().limit(limits=1)
    return function(job)
