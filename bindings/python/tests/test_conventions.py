"""What xarray moves or drops when it opens a file means the same as in the file."""

from typing import Any

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from conftest import chain
from hindcause import Forecaster

MONTHS = pd.date_range("2001-01-01", periods=61, freq="MS")


def fit(data: Any, **options: Any) -> Forecaster:
    return Forecaster(1, learned="none", **options).fit(data)


def codes(model: Forecaster) -> set[str]:
    return {warning.code for warning in model.warnings_}


@pytest.mark.usefixtures("command")
def test_a_staggered_field_lies_on_its_own_points() -> None:
    points = {
        f"{name}{axis}": (("j", "i"), [[start, start + 2]], {"units": f"degrees_{direction}"})
        for name, start in [("T", 0.0), ("U", 1.0)]
        for axis, direction in [("LAT", "north"), ("LONG", "east")]
    }
    data = xr.Dataset({"u": (("time", "j", "i"), chain(60)[:, None, :2])}, {"time": MONTHS[:60], **points})
    data.u.encoding["coordinates"] = "ULONG ULAT"
    data.to_netcdf("data.nc")
    opened = xr.load_dataset("data.nc")
    for given in ("data.nc", opened, opened.u):
        assert list(fit(given).forecast().variables) == ["lat1_lon1", "lat3_lon3"]
    assert "several-coordinates" in codes(fit(opened.u.drop_encoding()))


@pytest.mark.parametrize("decode_coords", [True, "all"])
@pytest.mark.usefixtures("command")
def test_an_array_without_its_time_bounds_is_warned_of(decode_coords: Any) -> None:
    days = (MONTHS - MONTHS[0]).days.to_numpy()
    time = ("time", days[1:], {"units": "days since 2001-01-01", "bounds": "ends"})
    ends = (("time", "side"), np.column_stack([days[:-1], days[1:]]))
    xr.Dataset({"x": ("time", chain(60)[:, 0]), "ends": ends}, {"time": time}).to_netcdf("data.nc")
    opened = xr.load_dataset("data.nc", decode_coords=decode_coords)
    assert "time-bounds" in codes(fit(opened))
    assert "time-bounds-absent" in codes(fit(opened.x))


@pytest.mark.usefixtures("command")
def test_packed_flags_are_missing() -> None:
    stored = np.random.default_rng(0).integers(0, 100, 60).astype(np.uint8)
    stored[[7, 30]] = 251, 254
    attributes = {"scale_factor": np.float32(0.01), "flag_values": np.array([251, 254], np.uint8)}
    xr.Dataset({"ice": ("time", stored, attributes)}, {"time": MONTHS[:60]}).to_netcdf("data.nc")
    for given in ("data.nc", xr.load_dataset("data.nc"), xr.load_dataset("data.nc", mask_and_scale=False)):
        assert any(warning.message.startswith('2 values of "ice" are among') for warning in fit(given).warnings_)


def test_a_level_that_xarray_selected_is_told() -> None:
    level = ("plev", [50_000.0, 500.0], {"units": "Pa"})
    array = xr.DataArray(chain(60)[:, :2], {"time": MONTHS[:60], "plev": level}, name="z")
    assert "Took z at 500 hPa." in fit(array.sel(plev=50_000), level=500).preparation_
    assert "Took z at 5 hPa." in fit(array, level="500Pa").preparation_
