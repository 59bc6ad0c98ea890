"""What the Python package adds to a fit, and to a small call.

    python benches/python/embedding.py

The library works on threads of its own, so the processor time of the calling thread is what Python adds to a fit:
copying the data, converting the settings, waiting, and shaping the results. For a small call, the whole call on a model with
almost nothing to compute is an upper bound on what Python adds.
"""

import functools
import tempfile
import time
import timeit
import warnings
from collections.abc import Callable
from typing import Any

import hindcause
import numpy as np
import pandas as pd
import xarray as xr


def fit(name: str, estimator: Any, data: Any) -> None:
    wall, own = time.perf_counter(), time.thread_time()
    estimator.fit(data)
    wall, own = time.perf_counter() - wall, time.thread_time() - own
    print(f"{name:<52}{wall:>9.3f}{1e3 * own:>11.1f}{100 * own / wall:>8.2f}%")


def command(name: str, data: Any) -> None:
    """The same fit without Python, from the file that is quickest to read."""
    with tempfile.TemporaryDirectory() as folder:
        np.save(f"{folder}/data.npy", data)
        words = ["hindcause", name, f"{folder}/data.npy", "--out", f"{folder}/out", "--no-report", "--quiet"]
        wall = time.perf_counter()
        assert hindcause._native.main(words) == 0
        print(f"{'  the command line, on its .npy file':<52}{time.perf_counter() - wall:>9.3f}")


def small(name: str, call: Callable[[], object]) -> None:
    print(f"{name:<52}{1e6 * min(timeit.repeat(call, number=2000, repeat=15)) / 2000:>9.2f}")


def fits() -> None:
    series = hindcause.simulate(observed=12, latent=2, steps=2000).data
    days = pd.date_range("2000-01-01", periods=len(series))
    frame = pd.DataFrame(series, days)
    field = xr.DataArray(series.reshape(-1, 3, 4), {"time": days, "lat": [0, 5, 10], "lon": [0, 5, 10, 15]})
    # The first use of pandas and xarray imports modules.
    for data in frame, field:
        hindcause.SLCD().fit(data)
    print(f"{'Fit':<52}{'s':>9}{'Python ms':>11}{'share':>9}")
    fit("CaDRe, an array of 2,000 by 12", hindcause.CaDRe(), series)
    command("cadre", series)
    fit("CaDRe, the same as a dated frame", hindcause.CaDRe(), frame)
    fit("CaDRe, the same as a field", hindcause.CaDRe(), field)
    fit("Forecaster, 24 steps ahead of the frame", hindcause.Forecaster(24), frame)
    for columns, rows in (500, 10_000), (50, 200_000):
        table = hindcause.simulate_table(columns, rows, noise=0.01).data
        fit(f"SLCD, an array of {rows:,} by {columns}", hindcause.SLCD(), table)
        command("slcd", table)
        fit("SLCD, the same as a frame", hindcause.SLCD(), pd.DataFrame(table))


def small_calls() -> None:
    rows = hindcause.simulate(observed=2, latent=0, steps=200).data
    model = hindcause.CaDRe(latents=0, lags=0, linear_edges=True, constant_edges=True).fit(rows)
    stream, outputs = model.stream(), (np.empty(0), np.empty(len(model.edges_)))
    print(f"\n{'Whole call':<52}{'µs':>9}")
    small("Stream.push", functools.partial(stream.push, rows[0]))
    small("Stream.push, into the caller's arrays", functools.partial(stream.push, rows[0], *outputs))
    small("Stream.update", functools.partial(stream.update, rows[:8]))
    small("linalg.inverse of one 2 by 2 matrix", functools.partial(hindcause.linalg.inverse, np.eye(2)))


if __name__ == "__main__":
    warnings.simplefilter("ignore", hindcause.HindcauseWarning)
    fits()
    small_calls()
