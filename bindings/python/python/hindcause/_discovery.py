"""What the two estimators that find a graph share."""

import abc
import dataclasses
import html
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import NDArray

from ._call import call
from ._errors import InputError, as_warnings, warn
from ._estimator import Estimator
from ._figures import Report
from ._forms import Path
from ._graphs import Records, networkx_graph, tigramite_arrays

if TYPE_CHECKING:
    from typing_extensions import Self


@dataclass(kw_only=True, repr=False, eq=False)
class Discovery(Estimator):
    if TYPE_CHECKING:
        #: A record for each row of `edges.csv`, in its order and with its columns.
        edges_: Records = dataclasses.field(init=False)

    def to_networkx(self) -> Any:
        """A `MultiDiGraph` with each of `edges_`, keyed by its lag and with its other fields as attributes."""
        return networkx_graph(self.variables_, self.edges_)

    def to_tigramite(self) -> dict[str, Any]:
        """`graph`, `val_matrix` and `var_names`, as tigramite's plots take them.

        Both arrays are indexed by cause, effect and lag. The values are the standardised weights.
        """
        longest = self.choices_["lags"].value if "lags" in self.choices_ else 0
        return tigramite_arrays(self._native.edges(), longest)

    def report(self) -> Report:
        """The page that the command line writes as `report.html`."""
        self._require_fit()
        return Report._of(self._native.report(call(self.threads)))

    def write(self, folder: Path, *, overwrite: bool = False, report: bool = True) -> None:
        """Writes the folder of results that the command line writes."""
        self._require_fit()
        raised = as_warnings(self._native.write(call(self.threads), folder, overwrite, report))
        warn(warning for warning in raised if warning.code not in {own.code for own in self.warnings_})

    @abc.abstractmethod
    def _features_out(self, given: dict[str, str]) -> list[str]:
        """`given` has the names that a pipeline knows the input's columns by."""

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        """The names of the columns that `transform` gives."""
        self._require_fit()
        if input_features is not None:
            if "feature_names_in_" in vars(self) and list(input_features) != list(self.feature_names_in_):
                raise InputError("input_features is not equal to feature_names_in_")
            if len(input_features) != self.n_features_in_:
                raise InputError(f"input_features should have length equal to n_features_in_, {self.n_features_in_}")
        given = dict(zip(self._form.names or [], [] if input_features is None else input_features, strict=False))
        return np.array(self._features_out(given), dtype=object)

    def set_output(self, *, transform: Literal["default", "pandas"] | None = None) -> "Self":
        """With `"pandas"`, `transform` gives a frame whatever it was given."""
        if transform not in (None, "default", "pandas"):
            raise InputError(f"transform must be 'default' or 'pandas', not {transform!r}")
        if transform is not None:
            self._sklearn_output_config = {"transform": transform}
        return self

    def _repr_html_(self) -> str | None:
        if not self.__sklearn_is_fitted__():
            return None
        first = next((figure._repr_html_() for figure in self.figures().values()), "")
        return f"<pre>{html.escape(repr(self))}</pre>{first}"
