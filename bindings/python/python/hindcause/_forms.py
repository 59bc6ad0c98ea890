"""The form of an input, which results are given again; and that of plain arrays."""

import os
from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._errors import InputError

Floats = NDArray[np.float64]
Path = str | os.PathLike[str]


def as_array(data: Any) -> NDArray[Any]:
    """Without a copy, and with any mask."""
    if hasattr(data, "toarray"):
        raise InputError("sparse data are not supported; convert them with .toarray()")
    try:
        return data if isinstance(data, np.ma.MaskedArray) else np.asarray(data)
    except (TypeError, ValueError) as cause:
        raise InputError(f"the data are no array of numbers: {cause}") from None


def real(data: Any, dtype: type[np.floating[Any]] = np.float64) -> NDArray[Any]:
    """Aligned and in row-major order, with NaN under any mask. It may be the caller's own array."""
    array = as_array(data)
    if array.dtype.kind == "c":
        raise InputError("Complex data not supported: the numbers must be real")
    if array.dtype.kind not in "biufO":
        raise InputError(f"the array holds {array.dtype}, and must hold real numbers; dates and labels need a frame")
    try:
        # What is too large becomes infinite, which the library refuses by its place.
        with np.errstate(over="ignore"):
            if isinstance(array, np.ma.MaskedArray):
                array = np.where(np.ma.getmaskarray(array), np.nan, np.asarray(array.data))  # type: ignore[no-untyped-call]
            return np.require(np.asarray(array), dtype, ["C", "A"])
    except (TypeError, ValueError, OverflowError) as cause:
        raise InputError(f"the array must hold real numbers: {cause}") from None


def arranged(table: _native.Table, names: Sequence[str] | None) -> tuple[list[str], Floats]:
    """The columns that have these names, with NaN for those that the table lacks; or else all."""
    own, values = table.names, table.values()
    if names is None or list(names) == own:
        return own, values
    places = {name: place for place, name in enumerate(own)}
    taken = np.array([places.get(name, -1) for name in names], dtype=np.intp)
    result = np.full((len(values), len(taken)), np.nan)
    result[:, taken >= 0] = values[:, taken[taken >= 0]]
    return list(names), result


class Form:
    """Results for files, or for inputs of several kinds, are plain arrays."""

    #: The labels of the input's columns, if it has columns with labels.
    labels: list[Hashable] | None = None
    #: What the library calls the input's columns, if it has columns.
    names: list[str] | None = None

    #: Whether the variables were put in order by them, so that an array cannot stand for new data.
    has_coordinates = False

    def name(self, label: Hashable) -> str:
        """What the library calls a variable."""
        return str(label)

    def labels_of(self, names: Sequence[str]) -> list[Hashable]:
        """What the caller calls these variables."""
        return list(names)

    def flat(self, table: _native.Table, dimension: str, names: Sequence[str] | None = None) -> Any:
        """Steps by columns. `dimension` says what the columns are."""
        return arranged(table, names)[1]

    def shaped(self, table: _native.Table, names: Sequence[str] | None = None) -> Any:
        """Variables of the input, where they were in it."""
        return self.flat(table, "variable", names)

    def labelled(self, table: _native.Table, dimension: str, labels: Sequence[Hashable], *, keeps_units: bool) -> Any:
        """The same for rows that are not steps, but lie along `dimension` and have these labels."""
        return self.shaped(table)


class Array(NamedTuple):
    label: str
    names: list[str]
    values: Floats


class ArrayForm(Form):
    names: list[str]

    def __init__(self, shape: tuple[int, ...], names: list[str]) -> None:
        self.shape, self.names = shape, names

    def name(self, label: Hashable) -> str:
        if isinstance(label, int | np.integer) and -len(self.names) <= label < len(self.names):
            return self.names[int(label)]
        return str(label)

    def shaped(self, table: _native.Table, names: Sequence[str] | None = None) -> Floats:
        if len(self.shape) == 1:
            return arranged(table, names)[1]
        return arranged(table, self.names)[1].reshape(-1, *self.shape)


def read_array(label: str, data: Any, fitted: "Fitted | None") -> tuple[Array, ArrayForm]:
    array = as_array(data)
    if array.ndim == 2 and len(array) and not array.shape[1]:
        raise InputError(f"the array has 0 feature(s) (shape={array.shape}) while a minimum of 1 is required.")
    names = _native.array_names(array.shape)
    if fitted is not None and fitted.form is not None and fitted.form.has_coordinates:
        raise InputError("the model was fitted to an xarray object, and needs the coordinates of new data too")
    # The cells of a cube are named by their places in it.
    if fitted is not None and array.ndim < 3:
        names = fitted.names_for_array(names)
    return Array(label, names, real(array)), ArrayForm(array.shape[1:], names)


class Fitted(NamedTuple):
    """What says which variables the columns of new data are."""

    estimator: str
    variables: list[str]
    #: Whether `variables` are in the order of the data.
    is_ordered: bool
    #: None for a model that was loaded.
    form: Form | None

    def names_for_array(self, own: list[str]) -> list[str]:
        """An array's columns are the fitted ones in order: all that the input had, or just the variables."""
        columns = None if self.form is None else self.form.names
        if columns is not None and len(columns) == len(own):
            return columns
        if columns is None and set(self.variables) <= set(own):
            return own
        if not self.is_ordered:
            raise InputError("a loaded forecaster knows its variables by name alone, so give it a frame or a file")
        if len(self.variables) != len(own):
            expected = len(columns or self.variables)
            raise InputError(
                f"X has {len(own)} features, but {self.estimator} is expecting {expected} features as input."
            )
        return self.variables

    def names_for_frame(self, own: list[str]) -> list[str]:
        """A frame's columns go by their labels, unless the fitted ones had none."""
        is_foreign = isinstance(self.form, ArrayForm) and set(own).isdisjoint(self.variables)
        return self.names_for_array(own) if is_foreign else own
