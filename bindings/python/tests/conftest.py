"""Small data, and the command that the wheel installs."""

import pathlib
import subprocess
import sys
from collections.abc import Callable

import hindcause
import numpy as np
import pandas as pd
import pytest
import xarray as xr

#: With these given, a fit takes a fraction of a second.
QUICK = {"latents": 0, "lags": 1, "linear_edges": True, "constant_edges": True}
QUICK_OPTIONS = "--latents 0 --lags 1 --linear-edges --constant-edges"
PROGRAM = str(pathlib.Path(sys.executable).with_name("hindcause"))
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="looks for threads under /proc")
Command = Callable[[str], subprocess.CompletedProcess[str]]


@pytest.fixture
def command(tmp_path: pathlib.Path, monkeypatch: pytest.MonkeyPatch) -> Command:
    """Runs in an empty folder, which is the test's too."""
    monkeypatch.chdir(tmp_path)

    def run(line: str) -> subprocess.CompletedProcess[str]:
        done = subprocess.run([PROGRAM, *line.split()], capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done

    return run


def chain(steps: int, width: int = 4, seed: int = 0) -> np.ndarray:
    """Each column follows its own past, and that of the column before."""
    values = np.random.default_rng(seed).normal(size=(steps, width))
    for step in range(1, steps):
        values[step] += 0.5 * values[step - 1]
        values[step, 1:] += 0.7 * values[step - 1, :-1]
    return values


def links(edges: np.recarray) -> set[tuple[object, object, int]]:
    return {(edge.cause, edge.effect, edge.lag) for edge in edges if edge.cause != edge.effect}


@pytest.fixture
def frame() -> pd.DataFrame:
    days = pd.date_range("2001-01-01", periods=300, name="date")
    return pd.DataFrame(chain(300), index=days, columns=list("abcd"))


@pytest.fixture
def field() -> xr.DataArray:
    """Monthly, with a seasonal cycle, latitudes from north to south, and one cell of land."""
    months = pd.date_range("1990-01-01", periods=240, freq="MS")
    values = chain(240, 12).reshape(240, 3, 4) + 20 + 3 * np.sin(np.arange(240) * np.pi / 6)[:, None, None]
    values[:, 0, 3] = np.nan
    coords = {"time": months, "latitude": np.float32([10.1, 5.1, 0.1]), "longitude": [170.0, 175.0, 180.0, 185.0]}
    return xr.DataArray(values, coords, name="sst", attrs={"units": "degC"})


@pytest.fixture(scope="session")
def world() -> hindcause.World:
    return hindcause.simulate(observed=5, latent=1, steps=400, drift=1.0, seed=1)


@pytest.fixture(scope="session")
def driven(world: hindcause.World) -> hindcause.CaDRe:
    """The one fit that has a driver, and so trains networks."""
    return hindcause.CaDRe(latents=1, lags=0, latent_lags=1, driver_delay=0, bootstrap=4, seed=3).fit(world.data)
