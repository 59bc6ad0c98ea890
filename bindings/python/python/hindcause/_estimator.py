"""What the three estimators share: scikit-learn's conventions, without scikit-learn."""

import abc
import copy
import dataclasses
import os
import pathlib
import sys
import tempfile
from collections.abc import Hashable, Iterable
from concurrent.futures import Executor
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ._call import Call, Progress, call
from ._errors import HindcauseWarning, InputError, WriteError, as_warnings, not_fitted, reworded, warn
from ._figures import Figures, Report
from ._forms import Fitted, Form, Path
from ._graphs import objects
from ._inputs import Data, Request, read
from ._settings import InputOptions

if TYPE_CHECKING:
    from typing_extensions import Self

    from ._native import Notes


class Choice(NamedTuple):
    """What was used for a setting, and why."""

    value: int
    reason: str


def from_notes(notes: "Notes") -> tuple[list[HindcauseWarning], list[str], dict[str, Choice]]:
    raised, steps, choices = notes
    chosen = {choice["setting"]: Choice(choice["value"], reworded(choice["reason"])) for choice in choices}
    return as_warnings(raised), list(steps), chosen


def save(model: bytes, path: Path) -> None:
    """A failure leaves any earlier file as it was."""
    target = pathlib.Path(path)
    try:
        with tempfile.TemporaryDirectory(prefix=".hindcause-", dir=target.parent) as folder:
            whole = pathlib.Path(folder, "model")
            whole.write_bytes(model)
            os.replace(whole, target)
    except OSError as cause:
        raise WriteError(f"cannot write {target}: {cause.strerror}") from cause


@dataclass(kw_only=True, repr=False, eq=False)
class Estimator(InputOptions, abc.ABC):
    """The base of `CaDRe`, `SLCD` and `Forecaster`. A setting that is None has the library's default."""

    seed: int = 0
    threads: int | None = None

    if TYPE_CHECKING:
        # A fit sets these, and they are no settings.
        #: The labels of the variables, in the order of the results.
        variables_: list[Hashable] = dataclasses.field(init=False)
        #: What to be wary of.
        warnings_: list[HindcauseWarning] = dataclasses.field(init=False)
        #: How the data were read and prepared, a sentence for each step.
        preparation_: list[str] = dataclasses.field(init=False)
        #: What was chosen from the data, by setting.
        choices_: dict[str, Choice] = dataclasses.field(init=False)
        n_features_in_: int = dataclasses.field(init=False)
        feature_names_in_: NDArray[np.object_] = dataclasses.field(init=False)

    def fit(
        self, X: Data, y: object = None, *, executor: Executor | None = None, progress: Progress | None = None
    ) -> "Self":
        """Fits the model to `X`, and ignores `y`.

        Any bootstrap replicates and restarts run on the `executor`, with the same result as without it. `progress` is
        called on this thread with the activity and the share that is done; an exception from it stops the fit.
        """
        self._fit(call(self.threads, progress, executor), *read(X, self))
        warn(self.warnings_)
        return self

    @abc.abstractmethod
    def _fit(self, how: Call, request: Request, form: Form) -> None:
        """Raises no warnings, and changes nothing if it fails."""

    def _keep(self, native: Any, variables: list[str], form: Form | None, is_ordered: bool = True) -> None:
        self._native, self._fitted = native, Fitted(type(self).__name__, variables, is_ordered, form)
        self.warnings_, self.preparation_, self.choices_ = from_notes(native.notes())
        self.variables_ = self._form.labels_of(variables)
        self.n_features_in_ = len(self._form.names or variables)
        labels = self.variables_ if self._form.names is None else self._form.labels
        vars(self).pop("feature_names_in_", None)
        if labels is not None and all(isinstance(label, str) for label in labels):
            self.feature_names_in_ = objects(labels)

    @property
    def _form(self) -> Form:
        self._require_fit()
        return self._fitted.form or Form()

    def _require_fit(self) -> None:
        if not self.__sklearn_is_fitted__():
            raise not_fitted(f"This {type(self).__name__} is not fitted yet; call fit first.")

    def _read_new(self, X: Data) -> tuple[Request, Form]:
        self._require_fit()
        return read(X, self, self._fitted)

    @abc.abstractmethod
    def report(self) -> Report:
        """The page that the command line writes as `report.html`."""

    def figures(self) -> Figures:
        """The figures of the report, by name."""
        return self.report().figures

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The settings, by name."""
        return {field.name: getattr(self, field.name) for field in dataclasses.fields(self)}

    def set_params(self, **params: Any) -> "Self":
        """Changes settings for the next fit."""
        if unknown := sorted(params.keys() - self.get_params()):
            raise InputError(
                f"Invalid parameter {unknown[0]!r} for {type(self).__name__}; it has {sorted(self.get_params())}"
            )
        vars(self).update(params)
        return self

    def _unfitted(self) -> "Self":
        kept = {name: value for name, value in vars(self).items() if name == "_sklearn_output_config"}
        twin = type(self)(**copy.deepcopy(self.get_params()))
        vars(twin).update(kept)
        return twin

    def __repr__(self) -> str:
        # The estimator's own settings come before those that it inherits.
        shared = {field.name for field in dataclasses.fields(Estimator)}
        fields = sorted(dataclasses.fields(self), key=lambda field: (field.name in shared, bool(field.kw_only)))
        shown = ((field.name, repr(getattr(self, field.name)), repr(field.default)) for field in fields)
        return f"{type(self).__name__}({', '.join(f'{name}={own}' for name, own, usual in shown if own != usual)})"

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any:
            if name.endswith("_") and not name.startswith("_"):
                self._require_fit()
            return super().__getattribute__(name)

    def __sklearn_is_fitted__(self) -> bool:
        return "_fitted" in vars(self)

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import InputTags, Tags, TargetTags, TransformerTags

        return Tags(
            estimator_type=None,
            target_tags=TargetTags(required=False),
            transformer_tags=TransformerTags() if hasattr(self, "transform") else None,
            input_tags=InputTags(allow_nan=True),
        )


def as_configured(estimator: Estimator, result: Any, names: Iterable[Hashable]) -> Any:
    """In the container that `set_output`, or else scikit-learn's own configuration, asks for."""
    sklearn = sys.modules.get("sklearn")
    usual = sklearn.get_config()["transform_output"] if sklearn else "default"
    if vars(estimator).get("_sklearn_output_config", {}).get("transform", usual) != "pandas":
        return result
    import pandas

    if isinstance(result, pandas.DataFrame):
        return result.set_axis(list(names), axis=1)
    return pandas.DataFrame(np.asarray(result).reshape(-1, result.shape[-1]), columns=list(names))
