"""Writes what xarray reads from a NetCDF file to standard output, as JSON: xarray_values.py FILE."""

import json
import sys

import numpy as np
import xarray as xr


def positions(step: xr.DataArray, names: tuple[str, ...]) -> list[float]:
    coordinate = next(step[name] for name in names if name in step.coords)
    return coordinate.broadcast_like(step).transpose(*step.dims).values.astype(float).ravel().tolist()


def describe(variable: xr.DataArray) -> dict[str, object]:
    time = next(name for name in variable.dims if str(name).startswith("time"))
    variable = variable.transpose(time, ...)
    is_dated = variable[time].dtype == object
    cells = variable.values.astype(float).reshape(variable.sizes[time], -1).T
    return {
        "dates": [date.isoformat() for date in variable[time].values] if is_dated else None,
        "lat": positions(variable[0], ("lat", "latitude", "TLAT")),
        "lon": positions(variable[0], ("lon", "longitude", "TLONG")),
        "ids": variable["location"].values.tolist() if "location" in variable.dims else None,
        "cells": np.ma.masked_array(cells, np.isnan(cells)).tolist(),
    }


def main() -> None:
    dates = xr.coders.CFDatetimeCoder(use_cftime=True)
    with xr.open_dataset(sys.argv[1], decode_times=dates, decode_timedelta=False) as file:
        bounds = {file[name].attrs.get("bounds") for name in file.coords}
        data = {name: own for name, own in file.data_vars.items() if name not in bounds and own.dtype.kind in "fiu"}
        sys.stdout.write(json.dumps({name: describe(variable) for name, variable in data.items()}))


if __name__ == "__main__":
    main()
