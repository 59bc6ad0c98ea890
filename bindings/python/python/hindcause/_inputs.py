"""From whatever the caller has, and the input options, to a request that the library can read."""

import dataclasses
import datetime
import math
import os
import sys
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from ._errors import InputError
from ._forms import Fitted, Form, read_array
from ._settings import InputOptions, Range

#: An array, a frame, an Arrow table, an xarray object or a path; or a list or a dict of several.
Data = Any


class Request(NamedTuple):
    inputs: list[Any]
    #: The options, and the paths of the mask and of the coordinates.
    options: tuple[dict[str, Any], str | None, str | None]


def is_of(data: object, package: str, *classes: str) -> bool:
    """Without importing the package, since its objects cannot exist until someone has."""
    module = sys.modules.get(package)
    return module is not None and isinstance(data, tuple(getattr(module, name) for name in classes))


def is_pandas(data: object) -> bool:
    return is_of(data, "pandas", "DataFrame", "Series")


def _is_xarray(data: object) -> bool:
    return is_of(data, "xarray", "DataArray", "Dataset")


def _is_arrow(data: object) -> bool:
    return is_of(data, "pyarrow", "Table", "RecordBatch") or is_of(data, "polars", "DataFrame", "Series")


def _is_input(data: object) -> bool:
    is_table = isinstance(data, np.ndarray) and data.ndim > 1
    return is_table or isinstance(data, str | os.PathLike) or is_pandas(data) or _is_arrow(data) or _is_xarray(data)


def _labelled(data: Data) -> list[tuple[str, Any]]:
    # A dataset is a mapping too, and so is one kind of sparse matrix.
    if isinstance(data, Mapping) and not _is_xarray(data) and not hasattr(data, "toarray"):
        if not data or not all(map(_is_input, data.values())):
            raise InputError("a dict must hold several inputs, each a table; make a frame of one that holds columns")
        return [(str(label), part) for label, part in data.items()]
    if isinstance(data, list | tuple) and data and all(map(_is_input, data)):
        return [(f"input {number}", part) for number, part in enumerate(data)]
    return [("the data", data)]


def plain(settings: Mapping[str, Any]) -> dict[str, Any]:
    """As JSON could hold them, and without those that are left to the library."""

    def convert(value: Any) -> Any:
        value = value.item() if isinstance(value, np.generic) else value
        if isinstance(value, os.PathLike):
            return os.fsdecode(value)
        if isinstance(value, Mapping):
            return plain(value)
        if isinstance(value, list | tuple):
            return [convert(entry) for entry in value]
        is_number = (
            isinstance(value, float) and math.isfinite(value) or isinstance(value, int) and -(2**63) <= value < 2**64
        )
        # The library refuses the rest by name.
        return value if is_number or value is None or isinstance(value, str) else repr(value)

    return {str(name): convert(value) for name, value in settings.items() if value is not None}


def values_of(settings: object, generated: Any) -> dict[str, Any]:
    """The values of the options that one of the classes in `_settings` declares."""
    return {field.name: getattr(settings, field.name) for field in dataclasses.fields(generated)}


def listed(labels: Any) -> list[Any]:
    """One or several. A tuple is several."""
    if labels is None:
        return []
    return list(labels) if isinstance(labels, Iterable) and not isinstance(labels, str) else [labels]


def path(name: str, value: object) -> str | None:
    if value is not None and not isinstance(value, str | os.PathLike):
        raise InputError(f"{name} must be the path of a file, not {type(value).__name__}")
    return None if value is None else os.fsdecode(value)


def _range(value: Range | None) -> str | None:
    def end(one: object) -> str:
        is_date = isinstance(one, datetime.date | np.datetime64) or hasattr(one, "calendar")
        return "" if one is None else str(one).replace("T", " ").split()[0] if is_date else str(one)

    ends = [value.start, value.stop] if isinstance(value, slice) else listed(value)
    return ":".join(map(end, ends)) if ends else None


def period(value: Any) -> str:
    """A time or two ends, as the library reads them. A moment keeps its time of day, unless that is midnight."""

    def end(one: object) -> str:
        is_date = isinstance(one, datetime.date | np.datetime64) or hasattr(one, "calendar")
        day, _, time = str(one).replace("T", " ").partition(" ")
        return "" if one is None else day if is_date and not time.strip("0:.") else str(one)

    return ":".join(map(end, [value.start, value.stop] if isinstance(value, slice) else listed(value)))


def _options(own: InputOptions, form: Form) -> dict[str, Any]:
    def texts(labels: Any) -> list[str]:
        return [str(label) for label in listed(labels)]

    if not isinstance(own.select, Mapping | None):
        raise InputError(f"select must be a dict from dimensions to their entries, not {own.select!r}")
    if not isinstance(own.rename, Mapping | None):
        raise InputError(f"rename must be a dict from old names to new ones, not {own.rename!r}")
    return {
        **values_of(own, InputOptions),
        # Paths go beside the other options, since they need not be text.
        **dict.fromkeys(("mask", "coordinates")),
        **{name: [form.name(label) for label in listed(getattr(own, name))] for name in ("columns", "drop", "wide")},
        **{name: texts(getattr(own, name)) for name in ("var", "level", "member")},
        **{name: _range(getattr(own, name)) for name in ("lat", "lon", "time", "base")},
        **{name: ",".join(texts(getattr(own, name))) or None for name in ("missing", "season", "average")},
        "rename": [{"old": form.name(old), "new": new} for old, new in (own.rename or {}).items()],
        "select": [f"{dim}={','.join(texts(entries))}" for dim, entries in (own.select or {}).items()],
        "series": None if own.series is None else form.name(own.series),
    }


def read(data: Data, own: InputOptions, fitted: Fitted | None = None) -> tuple[Request, Form]:
    """New data for a `fitted` model are prepared by its recipe, so they take only the files that this cannot hold."""
    inputs, forms, series = list[Any](), list[Form](), None
    for label, part in _labelled(data):
        given: Any
        form: Form
        if isinstance(part, str | os.PathLike):
            given, form = os.fsdecode(part), Form()
        elif is_pandas(part):
            from ._frames import read_frame

            given, form, labelling = read_frame(label, part, own.series, bool(listed(own.wide)), fitted)
            series = series or labelling
        elif _is_arrow(part):
            from ._arrow import read_table

            given, form = read_table(label, part, fitted)
        elif _is_xarray(part):
            from ._datasets import read_dataset

            given, form = read_dataset(label, part)
        else:
            given, form = read_array(label, part, fitted)
        inputs.append(given)
        forms.append(form)
    form = forms[0] if all(type(other) is type(forms[0]) for other in forms) else Form()

    files = path("mask", own.mask), path("coordinates", own.coordinates)
    if fitted is None:
        options = _options(own, form)
    elif own.coarsen is None and fitted.form is not None:
        options, files = {}, (None, None)
    else:
        options = {}
    return Request(inputs, (plain(options | ({} if series is None else {"series": series})), *files)), form
