"""pandas frames, as the table that the library would read from their file. Imported only for them."""

from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from . import _native
from ._dates import is_cftime, times
from ._errors import InputError
from ._forms import Fitted, Floats, Form, arranged, real

_DATE_PARTS = "year", "quarter", "month", "day", "hour", "minute"


class Frame(NamedTuple):
    label: str
    columns: list[tuple[str, Floats | list[str]]]
    levels: int


def _name(label: Hashable) -> str:
    return "_".join(map(str, label)) if isinstance(label, tuple) else str(label)


def _is_number(dtype: Any) -> bool:
    return dtype.kind in "biuf"


def _is_time(values: Any) -> bool:
    return values.dtype.kind in "Mm" or isinstance(values.dtype, pd.PeriodDtype) or _calendar(values) is not None


def _calendar(values: Any) -> str | None:
    first = values.array[0] if len(values) and values.dtype == object else None
    return str(first.calendar) if first is not None and is_cftime(first) else None


def _moments(values: Any) -> list[str]:
    """As in a CSV file. pandas itself takes ten times as long over those that have a zone."""
    moments = pd.DatetimeIndex(values)
    wall = moments.tz_localize(None)
    if moments.tz is None:
        return list(wall.astype(str).tolist())
    codes, offsets = pd.factorize((wall - moments.tz_convert(None)).total_seconds())
    ends = [f"{'-' if own < 0 else '+'}{abs(own) // 3600:02.0f}:{abs(own) // 60 % 60:02.0f}" for own in offsets] or [""]
    texts = zip(wall.astype(str).tolist(), codes.tolist(), strict=True)
    return [f"{text}{' 00:00:00' if len(str(text)) == 10 else ''}{ends[code]}" for text, code in texts]


def _texts(values: Any) -> list[str]:
    texts = _moments(values) if values.dtype.kind == "M" else values.to_numpy(dtype=object).tolist()
    return ["" if is_missing else str(text) for text, is_missing in zip(texts, values.isna().tolist(), strict=True)]


def _cells(name: str, values: Any) -> Floats | list[str]:
    """Of a Series or an Index."""
    if isinstance(values.dtype, pd.CategoricalDtype):
        return _cells(name, pd.Series(np.asarray(values)))
    if _is_number(values.dtype):
        return real(values.to_numpy(dtype=np.float64, na_value=np.nan))
    if isinstance(values.dtype, pd.PeriodDtype):
        return _texts(pd.PeriodIndex(values).to_timestamp())
    if values.dtype.kind == "m":
        return real(pd.TimedeltaIndex(values).total_seconds())
    if values.dtype.kind == "c":
        raise InputError(f"the column {name!r} is complex, and must hold real numbers")
    if values.dtype == object and pd.api.types.infer_dtype(values) == "boolean":
        return _cells(name, values.astype("boolean"))
    return _texts(values)


class FrameForm(Form):
    names: list[str]
    labels: list[Hashable]

    def __init__(self, frame: Any, names: list[str], series: Hashable | None) -> None:
        self.index, self.names, self.labels, self.levels = frame.index, names, list(frame.columns), frame.columns.names
        levels = [frame.index.get_level_values(level) for level in range(frame.index.nlevels)]
        dated = [level for level in levels if _is_time(level) or str(level.name).lower() in ("time", "date")]
        steps = dated[-1] if dated else levels[-1]
        parts = [level for level in levels if str(level.name).lower() in _DATE_PARTS]
        steps = parts[-1] if parts and not dated else steps
        #: The level of the index that counts the steps, any others that are parts of the date, and those that say which
        #: series a row belongs to.
        self.steps, self.parts = steps, [level for level in parts if level is not steps]
        self.members = [level for level in levels if not any(level is own for own in [steps, *parts])]
        self.series = series

        kinds = frame.dtypes.tolist()
        others = (frame.iloc[:, place] for place, kind in enumerate(kinds) if not _is_number(kind))
        clock = next((values for values in [steps, *others] if _is_time(values)), steps)
        self.clock, self.calendar = pd.Index(clock, copy=True), _calendar(clock)
        self.zone, self.is_local = None, False
        if clock.dtype.kind == "M" and (moments := pd.DatetimeIndex(clock)).tz is not None:
            # The library dates steps that are whole days apart by the local clock, and others in UTC.
            wall = moments.tz_localize(None)
            self.zone, self.is_local = moments.tz, (wall - wall.normalize()).nunique() == 1

    def name(self, label: Hashable) -> str:
        return _name(label)

    def labels_of(self, names: Sequence[str]) -> list[Hashable]:
        known = dict(zip(self.names, self.labels, strict=True))
        return [known.get(name, name) for name in names]

    def flat(self, table: _native.Table, dimension: str, names: Sequence[str] | None = None) -> Any:
        (names, values), rows = arranged(table, names), table.rows()
        if rows is None:
            index = self._new_index(table)
        elif len(rows) == len(self.index) and (np.diff(rows) > 0).all():
            index = self.index
        else:
            # The caller's order, so that rows still go with those of any target.
            order = np.argsort(rows)
            index, values = self.index[rows[order]], values[order]
        columns = pd.Index(self.labels_of(names) if dimension == "variable" else names)
        if dimension == "variable" and columns.nlevels == len(self.levels):
            columns.names = self.levels
        return pd.DataFrame(values, index=index, columns=columns, copy=False)

    def labelled(self, table: _native.Table, dimension: str, labels: Sequence[Hashable], *, keeps_units: bool) -> Any:
        return pd.DataFrame(table.values(), pd.Index(labels, name=dimension), pd.Index(self.labels_of(table.names)))

    def _new_index(self, table: _native.Table) -> Any:
        index = self._typed(times(table, self.calendar)).rename("time" if self.parts else self.clock.name)
        members = table.members()
        if members is None:
            return index
        keys = self.member_keys()
        if keys is None or self.series is not None:
            return pd.MultiIndex.from_arrays([members, index], names=[self.series or "series", index.name])
        row_of = {key.strip(): row for row, key in enumerate(keys)}
        if not row_of.keys() >= set(members):
            return pd.MultiIndex.from_arrays([members, index], names=["series", index.name])
        rows = [row_of[member] for member in members]
        levels = [level[rows] for level in self.members]
        place = 0 if self.index.names[0] == self.steps.name is not None else len(levels)
        return pd.MultiIndex.from_arrays([*levels[:place], index, *levels[place:]])

    def _typed(self, stamps: NDArray[Any]) -> Any:
        kind = self.clock.dtype
        if kind.kind == "M" and stamps.dtype.kind == "U":
            # The library's dates are whole seconds, so it gives closer steps as text.
            moments = pd.to_datetime(stamps, format="ISO8601", utc=True, errors="coerce").tz_convert(self.zone)
            if not moments.hasnans:
                return moments if isinstance(kind, pd.ArrowDtype) else moments.astype(kind)
        index = pd.Index(stamps)
        if kind.kind == "m" and _is_number(stamps.dtype):
            return pd.to_timedelta(index, unit="s").astype(kind)
        if stamps.dtype.kind != "M":
            return index
        if isinstance(kind, pd.PeriodDtype):
            return index.to_period(kind.freq)
        if _is_number(kind) and str(self.clock.name).lower() == "year" and not self.parts:
            return pd.Index(index.year, dtype=np.int64)
        if self.is_local:
            index = index.tz_localize(self.zone, ambiguous=np.ones(len(index), bool), nonexistent="shift_forward")
        elif self.zone is not None:
            index = index.tz_localize("UTC").tz_convert(self.zone)
        return index.astype(kind) if kind.kind == "M" and not isinstance(kind, pd.ArrowDtype) else index

    def member_keys(self) -> list[str] | None:
        """For each row, the label of its series by the index."""
        return ["/".join(parts) for parts in zip(*map(_texts, self.members), strict=True)] if self.members else None


def _free(name: str, taken: list[str]) -> str:
    return _free(f"{name}_", taken) if name in taken else name


def read_frame(
    label: str, data: Any, series: Hashable | None, is_long: bool, fitted: Fitted | None
) -> tuple[Frame, FrameForm, str | None]:
    """Also names the column that labels several series, if the index has levels for that."""
    frame = data.to_frame() if isinstance(data, pd.Series) else data
    _native.require_size(*frame.shape)
    names = [_name(column) for column in frame.columns]
    form = FrameForm(frame, names if fitted is None else fitted.names_for_frame(names), series)

    index: list[tuple[str, Floats | list[str]]] = []
    keys, steps, labelling = form.member_keys(), form.steps, None
    if keys is not None and series is None and not is_long:
        named = "/".join(str(level.name) for level in form.members if level.name is not None)
        labelling = _free(named or "series", form.names)
        index.append((labelling, keys))
    else:
        index += [(_free(str(level.name), form.names), _cells("", level)) for level in form.members]
    index += [(_free(str(level.name), form.names), _cells("", level)) for level in form.parts]
    if steps.name is not None or not steps.equals(pd.RangeIndex(len(frame))):
        # Lengths of time are plain numbers to the library, which then goes by the name.
        is_nameless = steps.name is None or steps.dtype.kind == "m"
        name = _free(("time" if _is_time(steps) else "index") if is_nameless else _name(steps.name), form.names)
        index.append((name, _cells(name, steps)))

    # One conversion for all the numbers, since pandas is slow to hand out a hundred thousand columns.
    are_numbers = [_is_number(kind) for kind in frame.dtypes]
    block = frame if all(are_numbers) else frame.iloc[:, np.flatnonzero(are_numbers)]
    numbers = iter(block.to_numpy(dtype=np.float64, na_value=np.nan).T)
    columns = [
        (name, next(numbers) if is_number else _cells(name, frame.iloc[:, place]))
        for place, (name, is_number) in enumerate(zip(form.names, are_numbers, strict=True))
    ]
    return Frame(label, index + columns, len(index)), form, labelling


def rows_by_name(data: Any, names: list[str], fitted: Fitted) -> Floats:
    """A frame of rows, or a Series that is one row, with these columns."""
    frame = data.to_frame().T if isinstance(data, pd.Series) else data
    places = {name: place for place, name in enumerate(fitted.names_for_frame([_name(own) for own in frame.columns]))}
    if absent := [name for name in names if name not in places]:
        raise InputError(f"there is no column {absent[0]!r}")
    return real(frame.iloc[:, [places[name] for name in names]].to_numpy(dtype=object, na_value=np.nan))
