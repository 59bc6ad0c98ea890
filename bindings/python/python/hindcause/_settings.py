"""The options of the estimators. tests/settings.rs generates this file from the library's schema."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from ._forms import Path

#: Two ends, of which either may be None for times; or text as on the command line.
Range = str | int | tuple[Any, Any] | slice
Labels = Hashable | Iterable[Hashable]


@dataclass(kw_only=True, repr=False, eq=False)
class InputOptions:
    """How to read and prepare the data."""

    #: Use only these variables.
    columns: Labels | None = None
    #: Ignore these columns.
    drop: Labels | None = None
    #: The number that marks a missing value; `none` takes every number at face value. Default: auto.
    missing: float | Literal["auto", "none"] | None = None
    #: The mark before the decimals in text, where the numbers leave it open; the other one separates thousands.
    decimal: Literal["point", "comma"] | None = None
    #: The column that says which series, such as a run or an ensemble member, each row belongs to.
    series: Hashable | None = None
    #: The columns of a long table that say which variable, such as a station's, each row belongs to.
    wide: Labels | None = None
    #: The sheet of a workbook, if several have numbers.
    sheet: str | None = None
    #: Give variables, columns of categories or fields other names; FILE/OLD=NEW does so in one file.
    rename: Mapping[Hashable, str] | None = None
    #: The NetCDF variables to read; by default the only one with data.
    var: Labels | None = None
    #: The levels to read, such as 500,850, 500hPa or all. Each is a field of its own.
    level: Labels | None = None
    #: The ensemble members to read; by default all, as separate series of one system.
    member: Labels | None = None
    #: The entries to read along another dimension, such as expver=1, band=1,2 or band=all. May be repeated.
    select: Mapping[Hashable, Labels] | None = None
    #: A table of name,lat,lon that places the variables; names such as lat-7.5_lon180 need none.
    coordinates: Path | None = None
    #: Keep the latitudes between these two, such as -15:15 or 15S:15N.
    lat: Range | None = None
    #: Keep the longitudes eastward from the first to the second, such as 160:270, 160:-90 or 160E:90W.
    lon: Range | None = None
    #: Average blocks of N by N cells, weighted by area and without land or masked cells.
    coarsen: int | None = None
    #: Keep only the ocean or only the land, by the built-in coastlines or else by the mask.
    only: Literal["land", "ocean"] | None = None
    #: A NetCDF mask on the same grid. Alone, it keeps the cells that it marks; with --only, it tells land from ocean.
    mask: Path | None = None
    #: The mask's variable, if its file has several.
    mask_var: str | None = None
    #: Use only these years, months or days, such as 1981:2010 or 1997-06:.
    time: Range | None = None
    #: Use only these months, such as DJF, 6,7,8 or nov-mar; cadre lets their causes lie before them.
    season: str | Iterable[int | str] | None = None
    #: Take means over each hour, day, month, season or year, or over each N rows.
    average: Literal["hour", "day", "month", "season", "year"] | int | None = None
    #: Subtract the mean seasonal cycle, and the daily cycle of data within a day.
    anomalies: bool = False
    #: The period whose cycle is subtracted, such as 1991:2020; by default the data that are used.
    base: Range | None = None
    #: For anomalies of data without dates: the number of rows in a cycle.
    period: int | None = None
    #: Subtract each variable's linear trend.
    detrend: bool = False


@dataclass(kw_only=True, repr=False, eq=False)
class CadreOptions:
    """The options of `hindcause cadre`."""

    #: How to fit. Default: structured.
    estimator: Literal["structured", "paper"] | None = None
    #: The number of hidden drivers; may be 0. Default: chosen from the data.
    latents: int | None = None
    #: The longest lag of an edge between observed variables; may be 0. Default: chosen from the data.
    lags: int | None = None
    #: How many earlier steps the drivers depend on. Default: chosen from the data.
    latent_lags: int | None = None
    #: For how many steps the drivers go on acting on the variables; may be 0. Default: chosen from the data.
    driver_delay: int | None = None
    #: Let no weight depend on the effect's parents, and fit no variable as its logarithm or its square root. Default:
    #: chosen for each edge.
    linear_edges: bool = False
    #: Let no weight depend on time or on the drivers. Default: chosen for each edge.
    constant_edges: bool = False
    #: Leave trends, cycles, level shifts and the levels of separate series in the data, for drivers and edges to
    #: explain. Default: those that the data show are taken out.
    keep_trends: bool = False
    #: The rows are separate samples, not steps in time. There are then no lags and no drivers.
    independent_rows: bool = False
    #: Refit this many block-bootstrap replicates, for each edge's frequency and interval. Default: 0.
    bootstrap: int | None = None
    #: Start the whole fit this many times, each from a seed of its own, and keep the best. Default: 1.
    restarts: int | None = None
    #: Where the networks are trained. Searching and reading out always run on the CPU. Default: auto.
    device: Literal["auto", "cpu", "cuda", "cuda-bf16", "cpu-bf16", "cuda-tf32"] | None = None


@dataclass(kw_only=True, repr=False, eq=False)
class SlcdOptions:
    """The options of `hindcause slcd`."""

    #: How to solve. Default: exchange.
    solver: Literal["exchange", "smoothed-rank", "published"] | None = None
    #: τ, the most parents of a column: at most 12, and at most a quarter of the rows. Default: 12, or 2 as published.
    tau: int | None = None


@dataclass(kw_only=True, repr=False, eq=False)
class ForecasterOptions:
    """The options of `hindcause forecast`."""

    #: The most rows that one forecast reads. Default: chosen from the data.
    lookback: int | None = None
    #: What the forecast of a variable may read. Default: causal.
    learned: Literal["causal", "own", "none"] | None = None
    #: Fit to the training rows only, and not again with the validation rows once all is chosen.
    no_refit: bool = False
    #: The share of values that an interval should hold. Default: 0.9.
    coverage: float | None = None
    #: The probabilities of any quantiles to forecast beside the interval, in rising order.
    quantiles: Iterable[float] | None = None
    #: Limits that a column never passes, of which either may be left out. Those that the data show are kept anyway.
    bounds: Mapping[Hashable, tuple[float | None, float | None]] | None = None
    #: A column that goes round in a circle, and the value that is the same as zero.
    circular: Mapping[Hashable, float] | None = None
    #: Keep the equations of CaDRe whatever they gain, so that the model can forecast scenarios.
    scenarios: bool = False
    #: Where the networks are trained. Default: auto.
    device: Literal["auto", "cpu", "cuda", "cuda-bf16", "cpu-bf16", "cuda-tf32"] | None = None
