"""Forecasts with intervals, and backtests."""

import dataclasses
import html
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._call import Call, Progress, call, whole
from ._dates import times
from ._errors import InputError, as_warnings, warn
from ._estimator import Estimator, from_notes, save
from ._figures import Figures, Report
from ._forms import Form, Path
from ._graphs import Records, objects, records
from ._inputs import Data, Request, listed, plain, read, values_of
from ._settings import ForecasterOptions, InputOptions

if TYPE_CHECKING:
    from typing_extensions import Self

_SCORES = "mse", "mae", "mse_in_units", "mae_in_units", "coverage"


def _assignments(setting: str, by_column: object) -> list[str]:
    """A value or a pair of ends for each column, as the command line writes them."""

    def text(value: object) -> str:
        ends = value if isinstance(value, tuple | list) else [value]
        return ":".join("" if end is None else str(end) for end in ends)

    if by_column is not None and not isinstance(by_column, Mapping):
        raise InputError(f"{setting} must be a dict with an entry for each column, not {by_column!r}")
    return [f"{name}={text(value)}" for name, value in (by_column or {}).items()]


@dataclass(repr=False, eq=False)
class Forecaster(ForecasterOptions, Estimator):
    """Forecasts the next `horizon` steps of every variable, with intervals.

    The settings are the options of `hindcause forecast`. Those that are None are chosen from the data, or have the
    library's default.
    """

    horizon: int = 1

    if TYPE_CHECKING:
        #: How many rows a forecast reads.
        lookback_: int = dataclasses.field(init=False)

    def _settings(self, **more: Any) -> dict[str, Any]:
        own = {"horizon": self.horizon, "seed": self.seed, "quantiles": listed(self.quantiles)}
        columns = {"bounds": _assignments("bounds", self.bounds), "circular": _assignments("circular", self.circular)}
        return plain(values_of(self, ForecasterOptions) | own | columns | more)

    def _fit(self, how: Call, request: Request, form: Form) -> None:
        self._adopt(_native.Forecaster.fit(how, request, self._settings()), form)

    def _adopt(self, native: _native.Forecaster, form: Form | None) -> None:
        self._keep(native, native.names, form, is_ordered=form is not None)
        self.lookback_ = native.lookback

    def forecast(self, X: Data = None, *, given: Data = None) -> "Forecast":
        """The steps after the end of `X`, which is prepared as the fit's data were; or else after those data.

        For a scenario, `given` has future values of some columns, and the others follow through the causal equations.
        That needs a fit with `scenarios=True`.
        """
        request, form = (None, self._form) if X is None else self._read_new(X)
        scenario = None if given is None else read(given, InputOptions())[0]
        forecast = Forecast(self._native.forecast(call(self.threads), request, scenario), form, self.threads)
        warn(forecast.warnings)
        return forecast

    def predict(self, X: Data = None) -> Any:
        """The expected values of `forecast(X)`."""
        return self.forecast(X).mean

    def predict_interval(self, X: Data = None) -> tuple[Any, Any]:
        """The lower and the upper bounds of `forecast(X)`."""
        forecast = self.forecast(X)
        return forecast.lower, forecast.upper

    def score(self, X: Data, y: object = None) -> float:
        """Minus the mean squared error of `predict()`, in deviations of the fitted data, on the rows that follow those."""
        request, _ = self._read_new(X)
        error, raised = self._native.error(call(self.threads), request)
        warn(as_warnings(raised))
        return -float(error)

    def backtest(self, X: Data, *, split: Sequence[int] | None = None, progress: Progress | None = None) -> "Backtest":
        """Fits a model with these settings to the first rows, and scores it on every window of the last.

        `split` has the row counts at which training, validation and test end. This estimator stays as it is.
        """
        ends = [whole("split", end) for end in listed(split)]
        if split is not None and len(ends) != 3:
            raise InputError(f"split must have three row counts, not {split!r}")
        settings = self._settings(split=dict(zip(("training", "validation", "test"), ends, strict=False)) or None)
        request, form = read(X, self)
        backtest = Backtest(_native.Backtest(call(self.threads, progress), request, settings), form, self.threads)
        warn(backtest.warnings)
        return backtest

    def report(self) -> Report:
        """The report on `forecast()`."""
        return self.forecast().report()

    def write(self, folder: Path, *, overwrite: bool = False, report: bool = True) -> None:
        """Writes the folder of `hindcause forecast`, with the model."""
        self.forecast().write(folder, overwrite=overwrite, report=report)

    def save(self, path: Path) -> None:
        """Writes the model as a `model.safetensors` file, which the command line reads too."""
        self._require_fit()
        save(self._native.to_bytes(), path)

    @classmethod
    def load(cls, path: Path, **settings: Any) -> "Self":
        """Reads a model's file, or the one in a folder of results. Of the settings, the file holds only the horizon."""
        native = _native.Forecaster.load(call(settings.get("threads")), path)
        loaded = cls(native.horizon, **settings)
        loaded._adopt(native, None)
        return loaded


class _Result:
    """Its numbers can be pickled, and the rest cannot."""

    def __init__(self, native: Any, threads: int | None) -> None:
        self._held, self._call = native, call(threads)

    @property
    def _native(self) -> Any:
        if self._held is None:
            raise InputError(f"a {type(self).__name__} that was pickled has only its attributes")
        return self._held

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_held": None}

    def report(self) -> Report:
        """The page that the command line writes as `report.html`."""
        return Report._of(self._native.report(self._call))

    def figures(self) -> Figures:
        """The figures of the report, by name."""
        return self.report().figures

    def _repr_html_(self) -> str | None:
        return (
            None if self._held is None else f"<pre>{html.escape(repr(self))}</pre>{self.figures()._repr_html_() or ''}"
        )


class Forecast(_Result):
    """The steps after some data, in their units and their form. With several series, each has its own."""

    #: The share of the values that the intervals should hold.
    coverage = _native.COVERAGE

    def __init__(self, native: _native.Forecast, form: Form, threads: int | None) -> None:
        super().__init__(native, threads)
        tables = native.tables()
        self.mean, self.lower, self.upper = (form.shaped(table) for table in tables)
        self.coverage = native.coverage
        #: Any quantiles that the fit was asked for, by their probabilities.
        self.quantiles = {level: form.shaped(table) for level, table in native.quantiles()}
        #: For results that are plain arrays: the time of each row, and the label of each column.
        self.time, self.variables = times(tables[0]), form.labels_of(tables[0].names)
        self.warnings = as_warnings(native.warnings())

    def write(self, folder: Path, *, overwrite: bool = False, report: bool = True) -> None:
        """Writes the folder of `hindcause forecast`."""
        self._native.write(self._call, folder, overwrite, report)

    def __repr__(self) -> str:
        return f"<Forecast of {len(self.variables)} variables from {self.time[0]} to {self.time[-1]}>"


def _score_table(groups: Sequence[Sequence[Sequence[Any]]], heading: str, labels: Any) -> Records:
    rows = [row for group in groups for row in group]
    numbers = np.array([row[1:] for row in rows], dtype=np.float64).reshape(-1, len(_SCORES))
    columns = {heading: np.repeat(labels, [len(group) for group in groups]), "method": [row[0] for row in rows]}
    return records(columns | dict(zip(_SCORES, numbers.T, strict=True)))


class Backtest(_Result):
    """How a forecaster does on rows that it has not seen, beside the usual baselines."""

    def __init__(self, native: _native.Backtest, form: Form, threads: int | None) -> None:
        super().__init__(native, threads)
        overall, by_step, by_variable = native.scores()
        self.variables = form.labels_of(native.names)
        #: The numbers of the windows. In a single series, each is the first of the prepared rows that its window forecasts.
        self.origins = range(*native.origins)
        #: That row for each origin, also among several series.
        self.rows = np.array(native.rows)
        #: For `model`, `linear_path`, `ridge`, `persistence` and `climatology`: the errors, by name.
        self.scores = {row[0]: dict(zip(_SCORES[:-1], row[1:-1], strict=True)) for row in overall}
        #: The share of the values that lay within the model's intervals.
        self.coverage: float = overall[0][-1] if overall else np.nan
        #: The rows of `scores_by_step.csv` and `scores_by_variable.csv`.
        self.by_step = _score_table(by_step, "step", np.arange(1, len(by_step) + 1))
        self.by_variable = _score_table(by_variable, "variable", objects(self.variables))
        self.warnings, self.preparation, self.choices = from_notes(native.notes())

    def _predictions(self, origins: range | None, with_bounds: bool) -> list[NDArray[np.floating[Any]]]:
        origins = self.origins if origins is None else origins
        if (
            not isinstance(origins, range)
            or origins.step != 1
            or origins
            and not {origins[0], origins[-1]} <= set(self.origins)
        ):
            raise InputError(f"origins must be a range within {self.origins}, not {origins!r}")
        return list(
            self._native.predictions(self._call, (origins.start, origins.stop) if origins else (0, 0), with_bounds)
        )

    def predictions(self, origins: range | None = None) -> NDArray[np.floating[Any]]:
        """By origin, step and variable, in the data's units. They are computed when asked for."""
        return self._predictions(origins, False)[0]

    def intervals(self, origins: range | None = None) -> tuple[NDArray[np.floating[Any]], NDArray[np.floating[Any]]]:
        """The lower and the upper bounds of `predictions`."""
        _, lower, upper = self._predictions(origins, True)
        return lower, upper

    def write(self, folder: Path, *, overwrite: bool = False, report: bool = True, intervals: bool = False) -> None:
        """Writes the folder of `hindcause backtest`."""
        self._native.write(self._call, folder, overwrite, report, intervals)

    def __repr__(self) -> str:
        errors = ", ".join(f"{method} {score['mse']:.3g}" for method, score in self.scores.items())
        return f"<Backtest over {len(self.origins)} windows, with mean squared errors of: {errors}>"
