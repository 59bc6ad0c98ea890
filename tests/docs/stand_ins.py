"""Small simulated files under the names that the docs use for the reader's own data."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr

MONTHS = pd.date_range("1991-01-01", "2020-12-01", freq="MS", name="time")
PACIFIC = {"lat": np.arange(-17.5, 20, 5), "lon": np.arange(160.0, 280, 15)}
UNITS = {"lat": "degrees_north", "lon": "degrees_east", "level": "hPa"}
WEATHER = ["sun", "air", "soil", "wind", "rain", "river"]


def simulate(steps: int, columns: int, seed: int = 0) -> np.ndarray:
    """One slow driver moves all columns, and every second one also follows the one before it."""
    random = np.random.default_rng(seed)
    driver = np.convolve(random.normal(size=steps + 39), 0.9 ** np.arange(40), "valid")
    values = np.outer(driver, np.linspace(0.5, 1, columns)) + random.laplace(scale=0.5, size=(steps, columns))
    values[:, 1::2] += 0.7 * values[:, :-1:2]
    return values


def series(path: Path, names: Sequence[str] = WEATHER, steps: int = 400, seed: int = 0) -> None:
    hours = pd.date_range("2024-01-01", periods=steps, freq="h", name="time")
    pd.DataFrame(simulate(steps, len(names), seed), hours, list(names)).to_csv(path)


def table(path: Path) -> None:
    a, b, c = np.random.default_rng(0).uniform(size=(3, 200))
    pd.DataFrame({"a": a, "b": b, "c": c, "d": a + 2 * b, "e": b - 3 * c}).to_csv(path, index=False)


def fields(path: Path, means: dict[str, float], axes: dict[str, np.ndarray] = PACIFIC) -> None:
    coordinates = {"time": MONTHS} | {name: (name, values, {"units": UNITS[name]}) for name, values in axes.items()}
    shape = [len(values) for values in axes.values()]
    variables = {
        name: (list(coordinates), mean + simulate(len(MONTHS), int(np.prod(shape)), seed).reshape(-1, *shape))
        for seed, (name, mean) in enumerate(means.items())
    }
    xr.Dataset(variables, coordinates).to_netcdf(path)


def index(path: Path, seed: int) -> None:
    """In the layout of NOAA's Physical Sciences Laboratory: a row for each year."""
    years = enumerate(simulate(len(MONTHS), 1, seed).reshape(-1, 12), MONTHS[0].year)
    rows = [f"{year} {' '.join(f'{value:.2f}' for value in months)}" for year, months in years]
    path.write_text("\n".join([f"{MONTHS[0].year} {MONTHS[-1].year}", *rows, "-99.99", "A simulated index\n"]))


sst = partial(fields, means={"sst": 27})
wind = partial(fields, means={"u": -5, "v": 1})
levels = {"level": np.array([250, 500, 850]), "lat": np.arange(-9.5, 10), "lon": np.arange(200.5, 210)}

WRITERS: dict[str, Callable[[Path], None]] = {
    "HadISST_sst_5x5.nc": sst,
    "NCEP_wind10m_5x5.nc": wind,
    "era5.nc": partial(fields, means={"t": 260, "z": 5000}, axes=levels),
    "grid.csv": partial(series, names=[f"lat{lat}_lon{lon}" for lat in (0, 5) for lon in (180, 185, 190)]),
    "later.csv": partial(series, names=["north", "south"], seed=1),
    "load.csv": partial(series, names=["north", "south"], steps=800),
    "nao.data": partial(index, seed=3),
    "new.csv": partial(series, seed=1),
    "nina34.data": partial(index, seed=0),
    "pdo.data": partial(index, seed=2),
    "series.csv": series,
    "soi.data": partial(index, seed=1),
    "sst.nc": sst,
    "stations.csv": partial(series, names=["darwin", "tahiti"]),
    "table.csv": table,
    "wind.nc": wind,
}
