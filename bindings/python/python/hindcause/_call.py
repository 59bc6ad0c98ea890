"""How a call into the library runs: on how many threads, watched by whom, and with which executor."""

import functools
import numbers
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Executor, Future, as_completed
from typing import Any, NamedTuple, TypeVar

from . import _native
from ._errors import InputError

T = TypeVar("T")
#: Told the current activity, and the share of the work that is done, from 0 to 1.
Progress = Callable[[str, float], object]
_MAX_THREADS = 1024


class Call(NamedTuple):
    threads: int
    progress: Progress | None
    share: Callable[[bytes, int], Generator[tuple[int, bytes], None, None]] | None


_PLAIN = Call(0, None, None)


def call(threads: int | None = None, progress: Progress | None = None, executor: Executor | None = None) -> Call:
    if threads is None and progress is None and executor is None:
        return _PLAIN
    count = 0 if threads is None else whole("threads", threads, 1, _MAX_THREADS)
    if progress is not None and not callable(progress):
        raise InputError(f"progress must be a function of an activity and a share, not {progress!r}")
    # An executor has a job for each core, so one thread each is enough.
    return Call(
        count, progress, None if executor is None else functools.partial(_share, _checked(executor), count or 1)
    )


def whole(name: str, value: object, least: int = 0, most: int = 2**63 - 1) -> int:
    if isinstance(value, bool) or not isinstance(value, numbers.Integral) or not least <= int(value) <= most:
        end = "on" if most == 2**63 - 1 else f"to {most}"
        raise InputError(f"{name} must be a whole number from {least} {end}, not {value!r}")
    return int(value)


def _checked(executor: Executor) -> Executor:
    # A Dask client has `submit` too, but its futures are of another kind.
    if not isinstance(executor, Executor):
        raise InputError(
            f"executor must be a concurrent.futures.Executor, such as a Dask client's get_executor(), not {executor!r}"
        )
    return executor


def _run_job(work: bytes, number: int, threads: int) -> bytes:
    return _native.run_job(call(threads), work, number)


def _share(executor: Executor, threads: int, work: bytes, count: int) -> Generator[tuple[int, bytes], None, None]:
    return as_finished(executor, _run_job, ((work, number, threads) for number in range(count)))


def as_finished(
    executor: Executor, function: Callable[..., T], jobs: Iterable[tuple[Any, ...]]
) -> Generator[tuple[int, T], None, None]:
    """Each job's number and result. After an error, an interrupt or `close()`, those that are left are cancelled."""
    submit, futures = _checked(executor).submit, dict[Future[T], int]()
    try:
        for number, arguments in enumerate(jobs):
            futures[submit(function, *arguments)] = number
        for future in as_completed(futures):
            yield futures[future], future.result()
    finally:
        for future in futures:
            future.cancel()
