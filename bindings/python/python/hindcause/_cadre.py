"""CaDRe: hidden drivers and causal graphs from time series."""

import dataclasses
import functools
import math
import numbers
from collections.abc import Hashable, Iterable, Mapping
from concurrent.futures import Executor
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

from . import _native
from ._answers import Attribution, Comparison, Effects, Replay
from ._call import Call, Progress, call, whole
from ._discovery import Discovery
from ._errors import InputError, as_warnings, warn
from ._estimator import as_configured, save
from ._figures import Figures
from ._forms import Fitted, Floats, Form, Path, real
from ._graphs import Records, edge_table, objects, records
from ._inputs import Data, Request, is_pandas, listed, path, period, plain, read, values_of
from ._settings import CadreOptions, Labels, Range

if TYPE_CHECKING:
    from typing_extensions import Self

#: A cause and an effect, and perhaps a lag.
Rule = tuple[Hashable, Hashable] | tuple[Hashable, Hashable, int | None]
_RULES = "required", "forbidden", "forbidden_links"


@dataclass(kw_only=True, repr=False, eq=False)
class CaDRe(CadreOptions, Discovery):
    """Finds hidden drivers, and causal graphs over them and over the observed variables, in a time series.

    The settings are the options of `hindcause cadre`. Those that are None are chosen from the data, or have the
    library's default. `knowledge` is a file of rules; `required`, `forbidden` and `forbidden_links` list rules as
    `(cause, effect)` or `(cause, effect, lag)`. `paper` holds the settings of `estimator="paper"`.
    """

    paper: Mapping[str, float] | None = None
    knowledge: Path | None = None
    required: Iterable[Rule] | None = None
    forbidden: Iterable[Rule] | None = None
    forbidden_links: Iterable[Rule] | None = None
    tiers: Iterable[Labels] | None = None
    max_distance: float | Literal["none"] | None = None

    if TYPE_CHECKING:
        #: The edges among the drivers, as in `latent_edges.csv`.
        latent_edges_: Records = dataclasses.field(init=False)
        #: As in `bootstrap.csv`; None without a bootstrap.
        bootstrap_edges_: Records | None = dataclasses.field(init=False)
        #: The velocity and the mixing at each cell of a grid, as in `transport.csv`; empty for other data.
        transport_: Records = dataclasses.field(init=False)
        #: The number of drivers.
        n_latents_: int = dataclasses.field(init=False)

    def _knowledge(self, form: Form) -> dict[str, Any]:
        def rule(kind: str, given: Any) -> dict[str, Any]:
            if not isinstance(given, tuple | list) or len(given) not in (2, 3):
                raise InputError(f"{kind} must list (cause, effect) or (cause, effect, lag), not {given!r}")
            return {"cause": form.name(given[0]), "effect": form.name(given[1]), "lag": [*given, None][2]}

        tiers = [[form.name(label) for label in listed(tier)] for tier in listed(self.tiers)]
        return {"tiers": tiers} | {kind: [rule(kind, own) for own in listed(getattr(self, kind))] for kind in _RULES}

    def _settings(self, form: Form) -> tuple[dict[str, Any], float | None, str | None]:
        settings = values_of(self, CadreOptions) | {"paper": self.paper, "seed": self.seed}
        distance = math.inf if isinstance(self.max_distance, str) and self.max_distance == "none" else self.max_distance
        if not isinstance(distance, numbers.Real | None):
            raise InputError(f"max_distance must be a number of km or 'none', not {distance!r}")
        return plain(settings | {"knowledge": self._knowledge(form)}), distance, path("knowledge", self.knowledge)

    def _fit(self, how: Call, request: Request, form: Form) -> None:
        self._adopt(_native.Cadre.fit(how, request, *self._settings(form)), form)

    def _adopt(self, native: _native.Cadre, form: Form | None) -> None:
        edges, latent_edges, bootstrap_edges = native.edges(), native.latent_edges(), native.bootstrap_edges()
        self._keep(native, edges[0], form)
        self.edges_, self.latent_edges_ = edge_table(edges, self._form.labels_of), edge_table(latent_edges)
        self.bootstrap_edges_ = None if bootstrap_edges is None else edge_table(bootstrap_edges, self._form.labels_of)
        self.n_latents_, transport = len(latent_edges[0]), native.transport()
        variables = objects(self._form.labels_of(edges[0]))[transport["variable"]]
        self.transport_ = records(transport | {"variable": variables})

    @property
    def latents_(self) -> Any:
        """The drivers of the fitted data: steps by `z0`, `z1`, …, in the form of the input."""
        self._require_data()
        return self._form.flat(self._native.drivers(), "driver")

    @property
    def sources_(self) -> Any:
        """The noise terms of the fitted data, in their units and in the form of the input."""
        self._require_data()
        return self._form.shaped(self._native.sources())

    @property
    def patterns_(self) -> Any:
        """The change of each variable, in its units, for one standard deviation of each driver while the others stay
        as they are. It has the form of the input, with the drivers in place of the steps."""
        return self._loadings(in_data_units=True)

    @property
    def correlations_(self) -> Any:
        """The correlation of each driver with each variable, in the same form as `patterns_`."""
        return self._loadings(in_data_units=False)

    def _loadings(self, *, in_data_units: bool) -> Any:
        self._require_data()
        if not self.n_latents_:
            raise AttributeError("the model has no drivers, and so no patterns")
        table = self._native.loadings(call(self.threads), in_data_units)
        return self._form.labelled(table, "driver", self._features_out({}), keeps_units=in_data_units)

    def _require_data(self) -> None:
        self._require_fit()
        if self._fitted.form is None:
            raise AttributeError("a loaded model does not hold the data of its fit; give them to apply()")

    def apply(self, X: Data, *, prepared: bool = False, start: int | None = None) -> "Applied":
        """What the model finds in data that have the fitted variables, without refitting.

        They are prepared as the fit's were, unless they are `prepared` already. For weights that drift, `start` is the
        step of the fitted series at which they start.
        """
        (request, form), start = self._read_new(X), None if start is None else whole("start", start)
        native = self._native.apply(call(self.threads), request, prepared, start)
        applied = Applied(native, form, self._fitted, self.threads)
        warn(applied.warnings)
        return applied

    def _ask(
        self, kind: str, question: dict[str, Any], data: Data, prepared: bool
    ) -> tuple[_native.Answer, Form, int | None]:
        request, form = (None, self._form) if data is None else self._read_new(data)
        return self._native.ask(call(self.threads), kind, plain(question), request, prepared), form, self.threads

    def effect(
        self,
        cause: Hashable,
        steps: int,
        *,
        by: float | None = None,
        hold: float | None = None,
        against: float | None = None,
        data: Data = None,
        prepared: bool = False,
    ) -> Effects:
        """The response of every variable to a change of `cause`, a variable or a driver, at steps 0 to `steps`.

        The cause is raised `by` so many of its units, by default 1, and then left alone. With `hold` it is held at that
        value instead, and that is compared with holding it at `against`, by default its mean. `data` and `prepared` are
        as for `apply`; by default the data are those of the fit.
        """
        question = {"cause": self._form.name(cause), "steps": steps, "by": by, "hold": hold, "against": against}
        return Effects(*self._ask("effect", question | {"seed": self.seed}, data, prepared))

    def what_if(
        self,
        cause: Hashable,
        during: Range,
        *,
        by: float | None = None,
        to: float | None = None,
        steps: int | None = None,
        in_series: str | None = None,
        data: Data = None,
        prepared: bool = False,
    ) -> Replay:
        """The record as it would have been with the same noise, had `cause` been at its normal `during` a period.

        It can instead be raised `by` an amount, or set `to` a value. The replay goes on for `steps` after the period.
        """
        question = {"cause": self._form.name(cause), "during": period(during), "by": by, "to": to, "steps": steps}
        return Replay(*self._ask("what_if", question | {"in_series": in_series, "seed": self.seed}, data, prepared))

    def attribute(
        self,
        variable: Hashable,
        at: Any,
        *,
        steps: int | None = None,
        in_series: str | None = None,
        data: Data = None,
        prepared: bool = False,
    ) -> Attribution:
        """Splits the departure of `variable` at a time, or over a period, into drivers, shocks and the calendar.

        Shocks are traced back for `steps`.
        """
        question = {"variable": self._form.name(variable), "at": period(at), "steps": steps, "in_series": in_series}
        return Attribution(*self._ask("attribute", question, data, prepared))

    def compare(
        self,
        X: Data,
        other: Data = None,
        *,
        periods: tuple[Range, Range] | None = None,
        seasons: tuple[str, str] | None = None,
        progress: Progress | None = None,
    ) -> Comparison:
        """Tests whether the edges differ between `X` and `other`, or between two `periods` or `seasons` of `X`.

        It fits a model of its own with these settings, and leaves this estimator as it is.
        """
        pair = periods if seasons is None else seasons
        if sum(side is not None for side in (other, periods, seasons)) != 1 or other is None and len(listed(pair)) != 2:
            raise InputError("a comparison needs either other data, or two periods, or two seasons")
        request, form = read(X, self)
        sides = (
            None if other is None else read(other, self)[0],
            None if periods is None else [period(own) for own in periods],
            None if seasons is None else [",".join(map(str, listed(own))) for own in seasons],
        )
        native = _native.Cadre.compare(call(self.threads, progress), request, self._settings(form), sides)
        return Comparison(native, form, self.threads)

    def transform(self, X: Data) -> Any:
        """The drivers of data that have the fitted variables."""
        return as_configured(self, self.apply(X).latents, self._features_out({}))

    def fit_transform(
        self, X: Data, y: object = None, *, executor: Executor | None = None, progress: Progress | None = None
    ) -> Any:
        """Fits the model, and gives `latents_`."""
        latents = self.fit(X, y, executor=executor, progress=progress).latents_
        return as_configured(self, latents, self._features_out({}))

    def predict(self, X: Data) -> Any:
        """What the equations give for each value from its parents and the drivers: the prepared data less their noise.

        The drivers have seen the value itself, so this is no forecast.
        """
        return self.apply(X).explained

    def stream(self) -> _native.Stream:
        """For prepared rows that arrive one at a time."""
        self._require_fit()
        stream: _native.Stream = self._native.stream(call(self.threads), functools.partial(_as_rows, self._fitted))
        return stream

    def figures(self) -> Figures:
        """The figures of the report, by name. A loaded model has those of its graphs."""
        self._require_fit()
        return Figures._of(self._native.figures(call(self.threads)))

    def save(self, path: Path) -> None:
        """Writes the model as a `model.safetensors` file, which the command line reads too."""
        self._require_fit()
        save(self._native.to_bytes(), path)

    @classmethod
    def load(cls, path: Path, **settings: Any) -> "Self":
        """Reads a model's file, or the one in a folder of results. The file does not hold the settings of its fit."""
        loaded = cls(**settings)
        loaded._adopt(_native.Cadre.load(call(loaded.threads), path), None)
        return loaded

    def _features_out(self, given: dict[str, str]) -> list[str]:
        return list(self._native.latent_edges()[0])


def _as_rows(fitted: Fitted, data: Any) -> Floats:
    if is_pandas(data):
        from ._frames import rows_by_name

        return rows_by_name(data, fitted.variables, fitted)
    return real(data)


class Applied:
    """What a fitted `CaDRe` finds in some data. Results over time have the form of those data."""

    def __init__(self, native: _native.Applied, form: Form, fitted: Fitted, threads: int | None) -> None:
        self._native, self._form, self._fitted, self._call = native, form, fitted, call(threads)
        #: What to be wary of.
        self.warnings = as_warnings(native.warnings())

    @property
    def latents(self) -> Any:
        """The drivers."""
        return self._form.flat(self._native.drivers(), "driver")

    @property
    def sources(self) -> Any:
        """The noise terms, in the data's units."""
        return self._form.shaped(self._native.sources(), self._fitted.variables)

    @property
    def explained(self) -> Any:
        """The prepared data less their noise terms."""
        return self._form.shaped(self._native.explained(), self._fitted.variables)

    def edges_over_time(self) -> Any:
        """At every step, the weight of each of `edges_` that varies."""
        return self._form.flat(self._native.varying_weights(self._call), "edge")

    def edges_at(self, step: int) -> Records:
        """`edges_` with their weights at one step, counted from the oldest."""
        return edge_table(
            self._native.edges_at(self._call, whole("step", step)), (self._fitted.form or Form()).labels_of
        )

    def write(self, folder: Path, *, overwrite: bool = False, graph_at: int | None = None) -> None:
        """Writes the folder of `hindcause apply`."""
        step = None if graph_at is None else whole("graph_at", graph_at)
        warn(as_warnings(self._native.write(self._call, folder, overwrite, step))[len(self.warnings) :])
