"""Causal discovery: hidden drivers and causal graphs in time series, and sparse linear structure in tables."""

from . import _native, linalg
from ._answers import Attribution, Comparison, Effects, Replay
from ._cadre import Applied, CaDRe
from ._errors import (
    DeviceError,
    Error,
    HindcauseWarning,
    InputError,
    MatrixError,
    NotFittedError,
    NumericalError,
    WriteError,
)
from ._estimator import Choice
from ._figures import Figure, Figures, Report
from ._forecaster import Backtest, Forecast, Forecaster
from ._many import fit_many
from ._native import Stream
from ._simulate import Table, World, simulate, simulate_table
from ._slcd import SLCD

__version__ = _native.VERSION
__all__ = [
    "SLCD",
    "Applied",
    "Attribution",
    "Backtest",
    "CaDRe",
    "Choice",
    "Comparison",
    "DeviceError",
    "Effects",
    "Error",
    "Figure",
    "Figures",
    "Forecast",
    "Forecaster",
    "HindcauseWarning",
    "InputError",
    "MatrixError",
    "NotFittedError",
    "NumericalError",
    "Replay",
    "Report",
    "Stream",
    "Table",
    "World",
    "WriteError",
    "fit_many",
    "linalg",
    "simulate",
    "simulate_table",
]
