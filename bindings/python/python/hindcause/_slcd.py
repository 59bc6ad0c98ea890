"""SLCD: sparse linear structure in a table."""

import dataclasses
from collections.abc import Hashable, Mapping
from concurrent.futures import Executor
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _native
from ._call import Call, Progress, call
from ._discovery import Discovery
from ._errors import HindcauseWarning, InputError, as_warnings, reworded, warn
from ._estimator import as_configured
from ._forms import Floats, Form
from ._graphs import edge_table
from ._inputs import Data, Request, plain, values_of
from ._settings import SlcdOptions


@dataclass(kw_only=True, repr=False, eq=False)
class SLCD(SlcdOptions, Discovery):
    """Finds the roots of a table, and the few of them that each other column is a combination of.

    The settings are the options of `hindcause slcd`. Those that are None have the library's default. `smoothing` holds
    the other settings of the solvers that descend, such as `sigma` and `lambda`.
    """

    restarts: int | None = None
    smoothing: Mapping[str, float] | None = None

    if TYPE_CHECKING:
        #: `exact`, `noisy`, `measurement-noise`, `misfit` or `empty`.
        verdict_: str = dataclasses.field(init=False)
        #: Why.
        reason_: str = dataclasses.field(init=False)
        #: Empty for a misfit.
        roots_: list[Hashable] = dataclasses.field(init=False)
        #: Columns of which any could be the root of the others.
        classes_of_roots_: list[list[Hashable]] = dataclasses.field(init=False)
        #: For a misfit, the columns that break the model, the worst first.
        at_fault_: list[Hashable] = dataclasses.field(init=False)
        #: The linear relations that hold whatever the verdict, as in `summary.json`.
        identities_: list[dict[str, Any]] = dataclasses.field(init=False)

    def _fit(self, how: Call, request: Request, form: Form) -> None:
        if not isinstance(self.smoothing, Mapping | None):
            raise InputError(f"smoothing must be a dict of settings, not {self.smoothing!r}")
        smoothing = {**(self.smoothing or {}), **plain({"restarts": self.restarts})}
        settings = values_of(self, SlcdOptions) | {"seed": self.seed, "smoothing": smoothing}
        native = _native.Slcd.fit(how, request, plain(settings))
        edges, summary = native.edges(), native.summary(call(self.threads))
        self._keep(native, edges[0], form)
        self.edges_ = edge_table(edges, form.labels_of)
        self.verdict_, self.reason_ = summary["verdict"], reworded(summary["reason"])

        label = dict(zip(edges[0], self.variables_, strict=True))
        self.roots_, self.at_fault_ = ([label[name] for name in summary[key]] for key in ("roots", "at_fault"))
        self.classes_of_roots_ = [[label[name] for name in names] for names in summary["classes"]]
        self.identities_ = [
            own | {"column": label[own["column"]], "weights": {label[name]: w for name, w in own["weights"].items()}}
            for own in summary["identities"]
        ]
        if self.verdict_ == "misfit":
            # The command line prints its verdict. Here, no edges could pass for a finding.
            self.warnings_.append(HindcauseWarning("misfit", self.reason_))

    @property
    def structure_(self) -> Floats | None:
        """The matrix D of `x = D x`, by effect and cause in the order of `variables_`; None for a misfit."""
        self._require_fit()
        rows = self._native.matrix()
        if rows is None:
            return None
        matrix = np.zeros((len(rows), len(rows)))
        for effect, terms in enumerate(rows):
            for cause, weight in terms:
                matrix[effect, cause] = weight
        return matrix

    def _reconstruct(self, X: Data) -> tuple[_native.Table, Form]:
        request, form = self._read_new(X)
        table, raised = self._native.reconstruct(call(self.threads), request)
        warn(as_warnings(raised))
        return table, form

    def transform(self, X: Data) -> Any:
        """The columns that have no parents, from which the others follow."""
        (table, form), names = self._reconstruct(X), self._features_out({})
        return as_configured(self, form.flat(table, "variable", names), names)

    def fit_transform(
        self, X: Data, y: object = None, *, executor: Executor | None = None, progress: Progress | None = None
    ) -> Any:
        """Fits the model, and transforms the same data."""
        return self.fit(X, y, executor=executor, progress=progress).transform(X)

    def predict(self, X: Data) -> Any:
        """All the fitted columns, with each that has parents computed from them. Its own values may be missing."""
        table, form = self._reconstruct(X)
        return form.shaped(table)

    def score(self, X: Data, y: object = None) -> float:
        """The mean over all columns of the share of their variance that their parents explain, which is 0 for a root."""
        request, _ = self._read_new(X)
        share, raised = self._native.explained(call(self.threads), request)
        warn(as_warnings(raised))
        return float(share)

    def _features_out(self, given: dict[str, str]) -> list[str]:
        names, columns = self._native.edges()
        return [given.get(names[at], names[at]) for at in np.setdiff1d(np.arange(len(names)), columns["effect"])]
