"""xarray's objects, as the NetCDF file that they would be. Imported only for them."""

import functools
import math
from collections.abc import Callable, Hashable, Mapping, Sequence
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from . import _native
from ._dates import continued, is_cftime, is_subsecond, times
from ._forms import Floats, Form, arranged, real

_EPOCH = "seconds since 1970-01-01"
_GAPS = {"_FillValue", "missing_value"}
#: xarray leaves these among the attributes only if it was told not to apply them.
_PACKING = _GAPS | {"scale_factor", "add_offset", "_Unsigned"}
#: The attributes that are numbers, and define a calendar for times that xarray has not decoded.
_CALENDAR = ("month_lengths", "leap_year", "leap_month")
_NAMELESS = "value"


class Numbers(NamedTuple):
    read: Callable[[list[tuple[int, int]]], Floats]
    is_single: bool
    chunk: list[int] | None


class Array(NamedTuple):
    name: str
    shape: list[tuple[str, int]]
    attributes: list[tuple[str, str]]
    values: Numbers | list[str]


class Dataset(NamedTuple):
    label: str
    arrays: list[Array]


def _tile(variable: Any, ends: list[tuple[int, int]]) -> Floats:
    return real(variable[tuple(slice(*pair) for pair in ends)].values)


def _calendar(variable: Any) -> str | None:
    first = variable.values.flat[0] if variable.dtype == object and variable.size else None
    return str(first.calendar) if first is not None and is_cftime(first) else None


def _holds_numbers(variable: Any) -> bool:
    return variable.dtype == object and all(isinstance(own, Real | None) for own in variable.values.flat)


def _flags(variable: Any) -> Any:
    """`flag_values` stay as they were stored, so they are unpacked as the values were."""
    packing = {key: variable.encoding[key] for key in _PACKING - _GAPS if key in variable.encoding}
    stored = np.ravel(variable.attrs["flag_values"]).astype(variable.encoding.get("dtype", variable.dtype))
    return xr.decode_cf(xr.Dataset({"flags": ("flag", stored, packing)}))["flags"].values


def _attributes(variable: Any) -> dict[str, str]:
    """Those that the library reads, with numbers as text."""
    given = {"bounds": variable.encoding.get("bounds")} | variable.attrs
    texts = {str(key): text for key, text in given.items() if isinstance(text, str)}
    if variable.dtype.kind not in "iuf":
        return texts
    numbers = {key: given[key] for key in (*_CALENDAR, "flag_masks") if key in given}
    if "flag_values" in given.keys() - texts.keys():
        numbers["flag_values"] = _flags(variable)
    return {key: " ".join(map(str, np.ravel(own).tolist())) for key, own in numbers.items()} | texts


def _references(array: Any) -> dict[str, str]:
    """xarray gives an array every coordinate that fits it, as both sets of a staggered grid do. Its file named its own."""
    beside = {str(name): own.ndim for name, own in array.coords.items() if name not in array.dims}
    named = (array.encoding.get("coordinates") or array.attrs.get("coordinates") or "").split()
    is_placed = any(beside.get(name) for name in named)
    others = [name for name, ndim in beside.items() if is_placed and ndim and name not in named]
    return {
        "coordinates": " ".join(name for name in [*named, *beside] if name not in others),
        "ancillary_variables": " ".join([array.attrs.get("ancillary_variables", ""), *others]),
    }


def _array(name: Hashable, variable: Any, more: Mapping[str, str]) -> Array:
    attributes = _attributes(variable) | dict(more)
    shape, numbers, encoding = [(str(dim), size) for dim, size in variable.sizes.items()], variable, variable.encoding
    if variable.dtype.kind == "M":
        numbers = (variable.values - np.datetime64(0, "s")) / np.timedelta64(1, "s")
        # The calendar that its file had, or would have.
        calendar = encoding.get("calendar", "standard" if "units" in encoding else "proleptic_gregorian")
        is_gregorian = calendar in ("standard", "gregorian") and (variable.values >= np.datetime64("1678")).all()
        attributes |= {"units": _EPOCH, "calendar": calendar if is_gregorian else "proleptic_gregorian"}
    elif variable.dtype.kind == "m":
        numbers, attributes["units"] = variable.values / np.timedelta64(1, "s"), "seconds"
    elif (calendar := _calendar(variable)) is not None:
        import cftime

        numbers = np.asarray(cftime.date2num(variable.values, _EPOCH, calendar), dtype=np.float64)
        attributes |= {"units": _EPOCH, "calendar": calendar}
    elif variable.dtype.kind not in "biufc" and not _holds_numbers(variable):
        texts = [
            text.decode(errors="replace") if isinstance(text, bytes) else str(text) for text in variable.values.flat
        ]
        return Array(str(name), shape, list(attributes.items()), texts)
    if numbers is not variable:
        numbers = xr.Variable(variable.dims, numbers)
    chunk = [sizes[0] for sizes in numbers.chunks] if numbers.chunks else None
    values = Numbers(functools.partial(_tile, numbers), numbers.dtype == np.float32, chunk)
    return Array(str(name), shape, list(attributes.items()), values)


def _as_given(array: Any, axes: Mapping[Hashable, NDArray[np.intp]]) -> Any:
    """The library goes forward in time, northward and eastward, and the caller may not."""
    return array.isel({dim: np.argsort(entries) for dim, entries in axes.items() if (np.diff(entries) < 0).any()})


def _is_gridded(table: _native.Table) -> bool:
    """Whether every variable has its place in an array of the input."""
    return {name for arrangement in table.arrangements() for name, _ in arrangement["cells"]} >= set(table.names)


class DatasetForm(Form):
    has_coordinates = True

    def __init__(self, dataset: Any, is_array: bool, name: Hashable) -> None:
        self.is_array, self.array_name, self.coords = is_array, name, dataset.coords.to_dataset().compute()
        self.arrays = {str(key): (key, array.dims, dict(array.attrs)) for key, array in dataset.data_vars.items()}
        self.dims = {str(dim): dim for dim in dataset.dims}

    def _new_times(self, table: _native.Table, dim: Hashable, steps: int) -> Any:
        """Of means, or of a forecast."""
        own = self.coords.variables.get(dim)
        stamps: NDArray[Any] = times(table, None if own is None else _calendar(own))[:steps]
        if own is None:
            return xr.Variable(dim, stamps)
        if stamps.dtype.kind == "M" and own.dtype.kind == "M":
            is_finer = is_subsecond(own.values) and stamps[0] > own.values.max() and own.size > 1
            stamps = continued(own.values, steps) if is_finer else stamps.astype(own.dtype)
        elif stamps.dtype.kind == "i" and stamps.max() < own.size:
            return own[stamps].to_base_variable()
        elif stamps.dtype.kind == "i" and own.dtype.kind in "iufm" and len(np.unique(own.values)) > 1:
            stamps = continued(own.values, steps)
        attributes = {key: value for key, value in own.attrs.items() if key not in ("bounds", "units", "calendar")}
        return xr.Variable(dim, stamps, attributes)

    def _steps(self, table: _native.Table, count: int) -> tuple[dict[Hashable, NDArray[np.intp]], Any]:
        """The dimensions that the steps lie along, each with the order that the caller had; and their coordinates."""
        first: Any = next(iter(table.arrangements()), {"time": None, "members": None})
        time, rows, taken = self.dims.get(first["time"], "time"), table.rows(), dict[Hashable, Any]()
        if first["members"] is not None:
            taken[self.dims[first["members"][0]]], count = first["members"][1], count // len(first["members"][1])
        if rows is not None:
            taken[time] = rows[:count]
        others = [name for name, own in self.coords.coords.items() if not own.dims or set(own.dims) - taken.keys()]
        coords = self.coords.drop_vars(others).isel(taken, missing_dims="ignore")
        if rows is None:
            taken[time], coords = range(count), coords.assign_coords({time: self._new_times(table, time, count)})
        if first["members"] is None and (members := table.members()) is not None:
            coords = coords.assign_coords(series=(time, members))
        return {dim: np.array(entries) for dim, entries in taken.items()}, coords

    def flat(self, table: _native.Table, dimension: str, names: Sequence[str] | None = None) -> Any:
        names, values = arranged(table, names)
        axes, coords = self._steps(table, len(values))
        values = values.reshape(*map(len, axes.values()), len(names))
        return _as_given(
            xr.DataArray(values, coords.assign_coords({dimension: names}).coords, [*axes, dimension]), axes
        )

    def shaped(self, table: _native.Table, names: Sequence[str] | None = None) -> Any:
        if not _is_gridded(table):
            return self.flat(table, "variable", names)
        values = table.values()
        return self._joined(self._fields(table, values, *self._steps(table, len(values))))

    def labelled(self, table: _native.Table, dimension: str, labels: Sequence[Hashable], *, keeps_units: bool) -> Any:
        if not _is_gridded(table):
            return xr.DataArray(table.values(), {dimension: labels, "variable": table.names}, [dimension, "variable"])
        along: dict[Hashable, NDArray[np.intp]] = {dimension: np.arange(len(labels))}
        arrays = self._fields(table, table.values(), along, xr.Dataset(coords={dimension: labels}))
        for array in arrays:
            array.attrs = {key: value for key, value in array.attrs.items() if key == "units" and keeps_units}
        return self._joined(arrays)

    def _joined(self, arrays: list[Any]) -> Any:
        return arrays[0].rename(self.array_name) if self.is_array else xr.Dataset({one.name: one for one in arrays})

    def _fields(
        self, table: _native.Table, values: Floats, along: dict[Hashable, NDArray[np.intp]], steps: Any
    ) -> list[Any]:
        places = {name: place for place, name in enumerate(table.names)}
        return [self._field(values, places, arrangement, along, steps) for arrangement in table.arrangements()]

    def _field(
        self,
        values: Floats,
        places: dict[str, int],
        arrangement: Mapping[str, Any],
        along: dict[Hashable, NDArray[np.intp]],
        steps: Any,
    ) -> Any:
        key, dims, attributes = self.arrays[arrangement["array"]]
        axes = {self.dims[dim]: np.array(entries) for dim, entries in arrangement["axes"]}
        pairs = np.array([(places[name], cell) for name, cell in arrangement["cells"] if name in places], np.intp)
        cells = np.full((len(values), math.prod(map(len, axes.values()))), np.nan)
        if len(pairs):
            cells[:, pairs[:, 1]] = values[:, pairs[:, 0]]

        kept = {name: own for name, own in self.coords.coords.items() if set(own.dims) <= axes.keys()}
        blocks = {} if arrangement["coarse"] is None else self._blocks(arrangement["coarse"], list(axes))
        coarse = {dim for block in blocks.values() for dim in block.dims}
        lost = [name for name in self.coords.coords if name not in kept or coarse & set(kept[name].dims)]
        coords = self.coords.drop_vars(lost).isel(axes, missing_dims="ignore").assign_coords(blocks)
        coords = coords.assign_coords(steps.coords).coords
        axes = along | axes
        field = xr.DataArray(cells.reshape(*map(len, axes.values())), coords, list(axes), key, dict(attributes))
        return _as_given(field, axes).transpose(..., *(dim for dim in dims if dim in axes))

    def _blocks(self, coarse: tuple[Sequence[str], Mapping[str, Any]], axes: list[Hashable]) -> dict[Hashable, Any]:
        """The latitudes and longitudes of a coarsened grid."""
        (names, grid), blocks = coarse, dict[Hashable, Any]()
        for name, part in zip(names, ("lat", "lon"), strict=True):
            own = self.coords.variables.get(name)
            if own is None or not own.dims:
                continue
            if "Rectilinear" in grid:
                blocks[name] = xr.Variable(own.dims, grid["Rectilinear"][part], own.attrs)
            else:
                centres = [centre[part] for centre in grid["Curvilinear"]["centres"]]
                blocks[name] = xr.Variable(
                    axes[-2:], np.reshape(centres, (-1, grid["Curvilinear"]["columns"])), own.attrs
                )
        return blocks


def read_dataset(label: str, data: Any) -> tuple[Dataset, DatasetForm]:
    """No values are loaded here. The library asks for those that it needs."""
    is_array = isinstance(data, xr.DataArray)
    dataset = data.to_dataset(name=_NAMELESS if data.name is None else data.name) if is_array else data
    if any(_PACKING & variable.attrs.keys() for variable in dataset.variables.values()):
        dataset = xr.decode_cf(dataset.copy(), decode_times=False, decode_timedelta=False, decode_coords=False)
    # A stacked dimension is known by its levels.
    stacked = {name for name, index in dataset.indexes.items() if index.nlevels > 1 and name in dataset.dims}
    arrays = [_array(name, own.variable, {}) for name, own in dataset.coords.items() if name not in stacked]
    arrays += [_array(name, own.variable, _references(own)) for name, own in dataset.data_vars.items()]
    return Dataset(label, arrays), DatasetForm(dataset, is_array, data.name if is_array else None)
