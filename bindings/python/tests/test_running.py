"""Threads, interrupts, forks and executors."""

import concurrent.futures as futures
import functools
import multiprocessing
import os
import pathlib
import signal
import threading
import time
from collections.abc import Callable
from typing import Any

import hindcause
import numpy as np
import pytest
from conftest import QUICK, chain, linux_only
from distributed import Client, LocalCluster
from hindcause import SLCD, CaDRe, Forecaster, InputError

DATA = chain(200)
ENDLESS = CaDRe(estimator="paper", latents=1, lags=0, paper={"steps": 10**6}, threads=1)


def resampled() -> CaDRe:
    return CaDRe(**QUICK, bootstrap=8, restarts=2, seed=4)


def assert_same(ours: CaDRe, theirs: CaDRe) -> None:
    assert len(ours.edges_) and repr(ours.bootstrap_edges_.tolist()) == repr(theirs.bootstrap_edges_.tolist())
    np.testing.assert_array_equal(ours.sources_, theirs.sources_)


class Counting(futures.Executor):
    """Keeps the futures of another executor, and may change its jobs."""

    def __init__(self, inner: futures.Executor, change: Callable[..., Any] = lambda job, number: job) -> None:
        self.inner, self.change, self.futures = inner, change, list[futures.Future[Any]]()

    def submit(self, job: Any, /, *arguments: Any) -> Any:
        self.futures.append(self.inner.submit(self.change(job, len(self.futures)), *arguments))
        return self.futures[-1]


def test_progress_rises_to_one_on_the_calling_thread() -> None:
    seen = []
    resampled().fit(DATA, progress=lambda activity, share: seen.append((threading.get_ident(), activity, share)))
    threads, activities, shares = zip(*seen, strict=True)
    assert (set(threads), activities[-1], shares[-1]) == ({threading.get_ident()}, "bootstrapping", 1)
    assert list(shares) == sorted(shares)


@linux_only
def test_python_runs_during_a_fit_and_ctrl_c_stops_it() -> None:
    before, training = set(os.listdir("/proc/self/task")), threading.Event()

    def interrupt() -> None:
        training.wait()
        os.kill(os.getpid(), signal.SIGINT)

    threading.Thread(target=interrupt, daemon=True).start()
    usual = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        ENDLESS.fit(DATA, progress=lambda activity, share: activity == "training" and training.set())
    signal.signal(signal.SIGINT, usual)
    assert not hasattr(ENDLESS, "edges_")
    # The work has stopped too, or this would not end.
    while set(os.listdir("/proc/self/task")) - before:
        time.sleep(0.01)


def test_an_exception_from_the_callback_stops_a_fit() -> None:
    with pytest.raises(ZeroDivisionError):
        ENDLESS.fit(DATA, progress=lambda activity, share: 1 / 0)


@pytest.mark.parametrize(
    "pool",
    [
        functools.partial(futures.ThreadPoolExecutor, 3),
        # Forked after this process has started threads of its own.
        functools.partial(futures.ProcessPoolExecutor, 2, multiprocessing.get_context("fork")),
    ],
    ids=["threads", "processes"],
)
def test_executors_change_nothing(pool: Callable[[], futures.Executor]) -> None:
    local, table = resampled().set_params(threads=1).fit(DATA), hindcause.simulate_table(8, 100, noise=0.01).data
    descending = SLCD(solver="smoothed-rank", restarts=3, smoothing={"iterations": 20})
    jobs = [(resampled(), DATA), (descending, table), (Forecaster(2, learned="none"), DATA)]
    expected = hindcause.fit_many(jobs)
    with pool() as inner:
        executor = Counting(inner)
        assert_same(resampled().fit(DATA, executor=executor), local)
        assert len(executor.futures) == 2 + 8
        fits = hindcause.fit_many(jobs, executor)
        assert not hasattr(descending, "edges_")
        assert descending.fit(table, executor=executor).edges_.tolist() == expected[1].edges_.tolist() != []
        assert len(executor.futures) == 10 + 3 + 3
    assert_same(fits[0], local)
    assert fits[1].edges_.tolist() == expected[1].edges_.tolist()
    np.testing.assert_array_equal(fits[2].predict(), expected[2].predict())


@pytest.mark.parametrize("failure", [MemoryError, KeyboardInterrupt])
@pytest.mark.parametrize("is_many", [False, True])
def test_a_failure_cancels_the_jobs_that_are_left(failure: type[BaseException], is_many: bool) -> None:
    released = threading.Event()

    def fail(*_: object) -> None:
        raise failure

    with futures.ThreadPoolExecutor(1) as inner:
        executor = Counting(inner, lambda job, number: (lambda *_: released.wait()) if number else fail)
        try:
            with pytest.raises(failure):
                if is_many:
                    hindcause.fit_many([(SLCD(), DATA)] * 8, executor)
                else:
                    CaDRe(**QUICK, bootstrap=8).fit(DATA, executor=executor)
            assert [future.cancelled() for future in executor.futures[2:]] == [True] * 6
        finally:
            released.set()


def test_only_an_executor_will_do() -> None:
    with pytest.raises(InputError, match="get_executor"):
        resampled().fit(DATA, executor=4)


def test_dask_with_a_worker_killed(tmp_path: pathlib.Path) -> None:
    grave = tmp_path / "killed"

    def deadly(job: Any, number: int) -> Any:
        def run(*arguments: Any) -> Any:
            if not grave.exists():
                grave.write_text(str(os.getpid()))
                os.kill(os.getpid(), signal.SIGKILL)
            return job(*arguments)

        # The worker that takes the fourth replicate dies in it, so that job at least is outstanding.
        return run if number == 5 else job

    addresses = {
        "host": "127.0.0.1",
        "dashboard_address": None,
        "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"},
    }
    cluster = LocalCluster(
        n_workers=2, threads_per_worker=1, local_directory=str(tmp_path), silence_logs=50, **addresses
    )
    with cluster, Client(cluster, set_as_default=False) as client:
        workers = set(client.run(os.getpid).values())
        executor = Counting(client.get_executor(), deadly)
        shared = resampled().fit(DATA, executor=executor)
        (many,) = hindcause.fit_many([(resampled(), DATA)], client.get_executor())
        killed = int(grave.read_text())
        assert killed in workers and killed not in client.run(os.getpid).values()
    assert len(executor.futures) == 10
    for fit in shared, many:
        assert_same(fit, resampled().fit(DATA))
