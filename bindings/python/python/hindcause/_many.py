"""Many independent fits."""

import contextlib
from collections.abc import Iterable
from concurrent.futures import Executor
from typing import TypeVar

from ._call import as_finished, call
from ._errors import warn
from ._estimator import Estimator
from ._inputs import Data, read

E = TypeVar("E", bound=Estimator)


def _fitted(estimator: E, data: Data, threads: int | None) -> E:
    twin = estimator._unfitted()
    twin._fit(call(threads if twin.threads is None else twin.threads), *read(data, twin))
    return twin


def fit_many(jobs: Iterable[tuple[E, Data]], executor: Executor | None = None) -> list[E]:
    """Fits a copy of each estimator to its data, and returns the copies in order.

    A job holds its settings, its seed and its data, so its result is the same on any executor or with none. A path is
    opened where the job runs. The first failure cancels the jobs that are left.
    """
    if executor is None:
        results = [_fitted(estimator, data, None) for estimator, data in jobs]
    else:
        # No earlier fit travels with a job.
        arguments = ((estimator._unfitted(), data, 1) for estimator, data in jobs)
        with contextlib.closing(as_finished(executor, _fitted, arguments)) as finished:
            by_number: dict[int, E] = dict(finished)
        results = [by_number[number] for number in range(len(by_number))]
    warn(warning for result in results for warning in result.warnings_)
    return results
