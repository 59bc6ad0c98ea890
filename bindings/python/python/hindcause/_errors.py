"""Exceptions and warnings, with the library's messages in Python's terms."""

import functools
import inspect
import re
import sys
import warnings
from collections.abc import Iterable, Mapping
from typing import Any


class Error(Exception):
    """The base of all of hindcause's exceptions."""


class InputError(Error, ValueError, TypeError):
    """The data or a setting cannot be used as given."""


class NumericalError(Error, ArithmeticError):
    """A computation broke down."""


class MatrixError(NumericalError):
    """Some matrices of a stack are singular, or outside a function's domain. `positions` numbers them, row by row."""

    def __init__(self, message: str, positions: list[int]) -> None:
        super().__init__(message, positions)
        self.positions = positions

    def __str__(self) -> str:
        return str(self.args[0])


class DeviceError(Error, RuntimeError):
    """The GPU failed or ran out of memory, or a bug stopped the CPU back end."""


class WriteError(Error, OSError):
    """A result could not be written."""


class NotFittedError(Error, ValueError, AttributeError):
    """The estimator needs a fit first. Where scikit-learn is in use, this is also its `NotFittedError`."""

    def __reduce__(self) -> tuple[Any, ...]:
        return not_fitted, self.args


class HindcauseWarning(UserWarning):
    """Something to know about a result. `code` is a stable name for programs to test."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(code, message)
        self.code, self.message = code, message

    def __str__(self) -> str:
        return f"{self.message} [{self.code}]"


@functools.cache
def _also(theirs: type) -> type[NotFittedError]:
    return type("NotFittedError", (NotFittedError, theirs), {"__module__": "hindcause"})


def not_fitted(message: str) -> NotFittedError:
    # Nobody can be catching scikit-learn's class unless it has been imported.
    theirs = getattr(sys.modules.get("sklearn.exceptions"), "NotFittedError", None)
    return NotFittedError(message) if theirs is None else _also(theirs)(message)


_PHRASES = {
    "hindcause cadre --independent-rows": "CaDRe(independent_rows=True)",
    " with `hindcause prepare --average` first": " to one frequency first",
    "the file has no variable with data": "there is no array of numbers along a dimension",
    "go to `apply`": "go to CaDRe.load",
    "to `forecast --model`": "to Forecaster.load",
}
_OPTIONS = re.compile(
    r"""
    "(?:\\.|[^"\\])*"  # The user's own text, which stays as it is.
    | (?<!\S) -- (?:
        (?P<flag> anomalies | detrend | overwrite | prepared )
        | select \s (?P<dimension> [^\s=]+ ) = (?P<entry> [^\s,]* )
        | (?P<valued> average | decimal | level | member | missing | only | period | var ) \s
          (?P<value> \d+(?:\.\d+)? | all | comma | day | hour | land | month | none | ocean | point | season | year
          | \S+(?=\sapplies|,\sor\stake) )
        | (?P<bare> average | base | coarsen | columns | coordinates | drop | lat | level | lon | mask-var | mask
          | member | missing | only | period | season | select | series | sheet | time | var | wide )
    ) (?![\w-])
    """,
    re.VERBOSE,
)


def _as_argument(option: re.Match[str]) -> str:
    def literal(value: str) -> str:
        return value if re.fullmatch(r"[\d.]+", value) else repr(value)

    if option["flag"]:
        return f"{option['flag']}=True"
    if option["dimension"]:
        return f"select={{{option['dimension']!r}: {literal(option['entry'])}}}"
    if option["valued"]:
        return f"{option['valued']}={literal(option['value'])}"
    return f"`{option['bare'].replace('-', '_')}`" if option["bare"] else option[0]


def reworded(message: str) -> str:
    """With keyword arguments where the library names the options of the command line."""
    for theirs, ours in _PHRASES.items():
        message = message.replace(theirs, ours)
    return _OPTIONS.sub(_as_argument, message)


def refusal(message: str) -> InputError:
    return InputError(reworded(message))


def as_warnings(raised: Iterable[Mapping[str, str]]) -> list[HindcauseWarning]:
    return [HindcauseWarning(warning["code"], reworded(warning["message"])) for warning in raised]


def warn(raised: Iterable[HindcauseWarning]) -> None:
    """Blames the first caller outside this package."""
    frame, level = inspect.currentframe(), 1
    while frame is not None and frame.f_globals.get("__package__") == __package__:
        frame, level = frame.f_back, level + 1
    for warning in raised:
        # A copy, since a filter may raise it.
        warnings.warn(HindcauseWarning(warning.code, warning.message), stacklevel=level)
