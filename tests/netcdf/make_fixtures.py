"""Writes the files in fixtures/ with the NetCDF library and cftime."""

from pathlib import Path

import cftime
import netCDF4
import numpy as np

FOLDER = Path(__file__).parent / "fixtures"
CALENDARS = ["standard", "proleptic_gregorian", "julian", "noleap", "all_leap", "360_day"]
EPOCHS: dict[str, list[float]] = {
    "days since 1582-10-01": [-366, -1, 0, 3, 4, 5, 21.75, 6360, 42884, 42885, 152456, 152457, 152458],
    "hours since 1-1-1 00:00:0.0": [-35064, -8785, -1, 0, 27744, 867984, 17067072],
    "days since -4713-01-01 12:00": [0, 59, 60, 1721057.5, 1721423.5, 2299159.5, 2299160.5, 2451545],
    "days since -0401-02-27": [-1, 1, 2, 3, 366, 367, 368, 36891, 36892, 36893],
    "seconds since 1992-10-8 15:15:42 -06:00": [0, 9858, 1e9],
    "minutes since 2000-02-28T23:00:00+05:30": [0, 390, 1830, 3270],
}


def coordinate(group: netCDF4.Dataset, name: str, values: np.ndarray, units: str, unlimited: bool = False) -> None:
    group.createDimension(name, None if unlimited else len(values))
    variable = group.createVariable(name, "f4", (name,))
    variable.units = units
    variable[:] = values


def chunks() -> None:
    """One field, 10,000 * step + 100 * row + column, stored in several ways."""
    with netCDF4.Dataset(FOLDER / "chunks.nc", "w") as file:
        coordinate(file, "time", np.arange(7), "days since 2000-01-01", unlimited=True)
        coordinate(file, "lat", np.arange(20, -21, -10), "degrees_north")
        coordinate(file, "lon", np.arange(0, 360, 30), "degrees_east")
        values = np.fromfunction(lambda step, row, column: 10_000 * step + 100 * row + column, (7, 5, 12))
        axes = ("time", "lat", "lon")
        file.createVariable("maps", "f4", axes, zlib=True, chunksizes=(1, 5, 12))[:] = values
        file.createVariable("ragged", "i4", axes, zlib=True, fletcher32=True, chunksizes=(3, 2, 5))[:] = values
        file.createVariable("series", ">f8", axes[::-1], endian="big", zlib=True, chunksizes=(2, 2, 7))[:] = values.T
        file.createVariable("unfinished", "f4", axes, chunksizes=(2, 5, 12))[:3] = values[:3]


def large() -> None:
    """More values than one tile holds, 100 * step + row // 10 + column // 10 / 64, in chunks along time."""
    with netCDF4.Dataset(FOLDER / "large.nc", "w") as file:
        coordinate(file, "time", np.arange(6), "days since 2000-01-01")
        coordinate(file, "lat", np.arange(240) / 4, "degrees_north")
        coordinate(file, "lon", np.arange(480) * 0.75, "degrees_east")
        values = np.fromfunction(lambda step, row, column: 100 * step + row // 10 + column // 10 / 64, (6, 240, 480))
        axes = ("time", "lat", "lon")
        file.createVariable("x", "f4", axes, zlib=True, complevel=9, chunksizes=(4, 125, 333))[:] = values


def groups() -> None:
    with netCDF4.Dataset(FOLDER / "groups.nc", "w") as file:
        coordinate(file, "time", np.arange(2), "days since 2000-01-01")
        for name, places in [("rivers", ["Köln", "<b>"]), ("lakes", ["Erie", "Erie", ""])]:
            group = file.createGroup(name)
            group.createDimension("site", len(places))
            group.createVariable("site", str, ("site",))[:] = np.array(places, dtype=object)
            group.createVariable("lat", "f4", ("site",))[:] = 50.1 - np.arange(len(places))
            group.createVariable("lon", "f4", ("site",))[:] = 7 + np.arange(len(places))
            height = group.createVariable("height", "u2", ("site", "time"))
            height.setncattr_string("units", "cm")
            height[:] = np.arange(2 * len(places)).reshape(-1, 2)


def unusual() -> None:
    """Texts in Latin-1, records without a fill value that were never written, and fields without chunks."""
    with netCDF4.Dataset(FOLDER / "unusual.nc", "w") as file:
        file.set_fill_off()
        file.institution = np.bytes_("Institut für Meereskunde".encode("latin-1"))
        coordinate(file, "time", np.arange(4), "days since 2000-01-01", unlimited=True)
        coordinate(file, "lat", np.arange(3), "degrees_north")
        coordinate(file, "lon", np.arange(0, 360, 90), "degrees_east")
        cut = file.createVariable("cut", "i2", ("time", "lat", "lon"), fill_value=False)
        cut.units = np.bytes_("°C".encode("latin-1"))
        cut[:2] = np.arange(24).reshape(2, 3, 4)
        file.createVariable("little", "<f4", ("lat", "lon"), endian="little")[:] = np.arange(12).reshape(3, 4)
        file.createVariable("big", ">i8", ("lat", "lon"), endian="big")[:] = np.arange(12).reshape(3, 4)


def huge() -> None:
    """Tiny files that claim vast variables, of which nothing is written."""
    for name, steps, cells in [("vast_field.nc", 10_000_000, 100), ("vast_grid.nc", 2, 2_000_000_000)]:
        with netCDF4.Dataset(FOLDER / name, "w") as file:
            for axis, size in [("time", steps), ("lat", 50), ("lon", cells)]:
                file.createDimension(axis, size)
                variable = file.createVariable(axis, "f4", (axis,), chunksizes=(min(size, 100),))
                if size <= 100:
                    variable[:] = np.arange(size)
            file["time"].units = "days since 2000-01-01"
            file.createVariable("x", "f4", ("time", "lat", "lon"), chunksizes=(1, 50, 100))


def dates() -> None:
    """Calendar, units, value and the date that cftime gives, with years numbered astronomically."""
    rows = []
    for calendar in CALENDARS:
        for units, values in EPOCHS.items():
            for value, date in zip(values, cftime.num2date(values, units, calendar), strict=True):
                year = date.year + (date.year < 0 and not date.has_year_zero)
                text = f"{'-' * (year < 0)}{abs(year):04}-{date.strftime('%m-%dT%H:%M:%S')}"
                rows.append(f"{calendar},{units},{value},{text}\n")
    (FOLDER / "cftime.csv").write_text("".join(rows))


if __name__ == "__main__":
    for write in (chunks, large, groups, unusual, huge, dates):
        write()
