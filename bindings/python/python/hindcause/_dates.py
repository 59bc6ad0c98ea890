"""The times of a result, in the types of NumPy and cftime."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native


def is_cftime(value: object) -> bool:
    return type(value).__module__.startswith("cftime")


def times(table: _native.Table, calendar: str | None = None) -> NDArray[Any]:
    """cftime dates if a `calendar` is given. Otherwise datetime64 if possible, or else numbers, or else text."""
    dates = table.dates()
    if dates is None:
        labels = np.array(table.labels())
        for kind in (np.int64, np.float64):
            try:
                return labels.astype(kind)
            except (ValueError, OverflowError):
                pass
        return labels
    own, parts = dates
    if calendar is not None:
        import cftime

        moments = (
            cftime.datetime(year, month, day, second // 3600, second // 60 % 60, second % 60, calendar=calendar)
            for year, month, day, second in parts.tolist()
        )
        # xarray wants the class of the calendar, which only this function gives.
        units = "seconds since 1970-01-01"
        seconds = cftime.date2num(list(moments), units, calendar)
        return np.asarray(cftime.num2date(seconds, units, calendar))
    year, month, day, second = parts.T
    months = (12 * (year - 1970) + month - 1).astype("datetime64[M]")
    days = months + (day - 1).astype("timedelta64[D]")
    if own != "proleptic_gregorian" and (days.astype("datetime64[M]") != months).any():
        return np.array(table.labels())
    return np.asarray(days + second.astype("timedelta64[s]"))


def continued(past: NDArray[Any], steps: int) -> NDArray[Any]:
    """For times that the library only counts: numbers without units, and dates less than a second apart."""
    ordered = np.unique(past)
    gaps = np.sort(np.diff(ordered))
    return np.asarray(ordered[-1] + np.arange(1, steps + 1) * gaps[len(gaps) // 2])


def is_subsecond(stamps: NDArray[Any]) -> bool:
    return stamps.dtype.kind == "M" and bool((stamps != stamps.astype("datetime64[s]")).any())
