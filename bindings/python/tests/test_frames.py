"""pandas frames keep their labels."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import polars
import pyarrow
import pytest
from conftest import QUICK, chain, links
from hindcause import SLCD, CaDRe, Forecaster, InputError


def forecast(data: Any, **options: Any) -> pd.DataFrame:
    return Forecaster(2, learned="none", **options).fit(data).predict()


@pytest.mark.parametrize(
    "index",
    [
        pd.RangeIndex(302),
        pd.RangeIndex(100, 1610, 5),
        pd.RangeIndex(1700, 2002, name="year"),
        pd.date_range("2001-01-31", periods=302, freq=pd.offsets.MonthEnd()),
        pd.date_range("2001-01-01", periods=302, unit="s", name="day"),
        # Through both changes of the clocks, and through one.
        pd.date_range("2021-01-04 09:00", periods=302, tz="Europe/Berlin"),
        pd.date_range("2021-10-18 14:00", periods=302, freq="h", tz="Europe/Berlin"),
        pd.date_range("2021-01-01", periods=302, tz="America/St_Johns"),
        pd.date_range("2021-01-01", periods=302, freq="100ms", tz="Asia/Tokyo"),
        pd.date_range("2021-01-01", periods=302, freq="250ms", name="tick"),
        pd.period_range("1990-01", periods=302, freq="M"),
        pd.period_range("1900Q1", periods=302, freq="Q-NOV"),
        pd.period_range("2000-01-03", periods=302, freq="W"),
        pd.timedelta_range("0h", periods=302, freq="6h"),
    ],
    ids=lambda index: f"{index.dtype} {index.name}",
)
def test_the_index_is_kept_and_continued(index: pd.Index) -> None:
    frame = pd.DataFrame(chain(300), index[:300], list("abcd"))
    model = CaDRe(**QUICK).fit(frame)
    assert (model.variables_, model.warnings_) == (list("abcd"), [])
    pd.testing.assert_index_equal(model.sources_.index, frame.index)
    ahead = forecast(frame).index
    assert (list(ahead), ahead.dtype, ahead.name) == (list(index[300:]), index.dtype, index.name)


def test_no_lag_crosses_a_break(frame: pd.DataFrame) -> None:
    with pytest.warns(UserWarning, match=r"\[time-breaks\]"):
        sources = CaDRe(**QUICK).fit(frame.drop(frame.index[100:130])).sources_
    assert list(sources.index[sources.a.isna()]) == [frame.index[0], frame.index[130]]


def test_rows_come_back_in_the_order_given(frame: pd.DataFrame) -> None:
    shuffled = frame.reset_index().sample(frac=1, random_state=0)
    for options in {}, {"time": slice("2001-03", pd.Timestamp("2001-08-31"))}, {"season": [2, 3, 4, 5]}:
        expected = CaDRe(**QUICK, **options).fit(frame).sources_
        sources = CaDRe(**QUICK, **options).fit(shuffled).sources_
        assert list(sources.index) == [row for row, date in shuffled.date.items() if date in expected.index]
        np.testing.assert_array_equal(sources.sort_index(), expected)
    pd.testing.assert_frame_equal(forecast(shuffled), forecast(frame))


def test_means_get_an_index_of_their_own() -> None:
    frame = pd.DataFrame(chain(2400), pd.date_range("2001-01-01", periods=2400, freq="h"))
    sources = CaDRe(**QUICK, average="day").fit(frame).sources_
    assert list(sources.index) == list(pd.date_range("2001-01-01", periods=100))


@pytest.mark.parametrize("kind", ["Float64", "Int32", "double[pyarrow]", "int64[pyarrow]", "object", "category"])
def test_any_type_of_column(frame: pd.DataFrame, kind: str) -> None:
    frame = (10 * frame).round()
    frame.iloc[7, 2] = np.nan
    typed = frame.astype(kind)
    pd.testing.assert_frame_equal(CaDRe(**QUICK).fit(typed).sources_, CaDRe(**QUICK).fit(frame).sources_)
    pd.testing.assert_frame_equal(typed, frame.astype(kind))


def test_times_from_arrow(frame: pd.DataFrame) -> None:
    for kind in "timestamp[s][pyarrow]", "date32[pyarrow]":
        ahead = forecast(frame.reset_index().astype({"date": kind}))
        assert list(ahead.index) == list(pd.date_range("2001-10-28", periods=2))


@pytest.mark.parametrize(
    "labels", [[10, 2, 3.5, -1], [("u", 1), ("u", 2), ("v", 1), ("v", 2)], ["<b>", "=1", "é,", " x"]]
)
def test_any_labels(frame: pd.DataFrame, labels: list[Any]) -> None:
    frame.columns = pd.Index(labels)
    a, b, c, d = frame.columns
    model = CaDRe(**QUICK, forbidden_links=[(a, b)], required=[(d, a, 1)], tiers=[[b], [c]]).fit(frame)
    assert {(b, c, 1), (c, d, 1), (d, a, 1)} <= links(model.edges_)
    assert not {(a, b), (b, a)} & {link[:2] for link in links(model.edges_)}
    assert list(model.to_networkx()) == labels
    pd.testing.assert_index_equal(model.predict(frame.iloc[:, ::-1]).columns, frame.columns)
    pd.testing.assert_index_equal(forecast(frame, drop=[a]).columns, frame.columns[1:])


def test_bad_columns_are_named(frame: pd.DataFrame) -> None:
    with pytest.raises(InputError, match='two columns are named "a"; rename one'):
        SLCD().fit(frame.set_axis(list("abca"), axis=1))
    with pytest.raises(InputError, match='row 4, column "b": "high" is not a number'):
        SLCD().fit(frame.assign(b=[1.5, 2, 0, "high", *frame.b[4:]]))
    with pytest.raises(InputError, match="'b' is complex"):
        SLCD().fit(frame.assign(b=1j))
    with pytest.raises(InputError, match='no column "d"'):
        CaDRe(**QUICK).fit(frame).transform(frame[["a", "b", "c"]])


def test_an_index_is_never_a_variable() -> None:
    frame = pd.DataFrame(chain(200), pd.Index(np.random.default_rng(0).normal(size=200), name="depth"))
    assert CaDRe(**QUICK).fit(frame).variables_ == [0, 1, 2, 3]


def test_an_index_of_years_and_months() -> None:
    frame = pd.DataFrame(
        chain(300), pd.MultiIndex.from_product([range(1990, 2015), range(1, 13)], names=["year", "month"])
    )
    sources = CaDRe(**QUICK, anomalies=True).fit(frame).sources_
    assert (sources.index.equals(frame.index), sources[0].isna().sum()) == (True, 1)
    assert list(forecast(frame).index) == list(pd.to_datetime(["2015-01-01", "2015-02-01"]))


def test_members(frame: pd.DataFrame) -> None:
    runs = {1: frame, 2: frame.set_axis(frame.index).mul(-1)}
    stacked = pd.concat(runs, names=["run"])
    expected, ahead = CaDRe(**QUICK).fit(stacked).sources_, forecast(stacked)
    pd.testing.assert_index_equal(expected.index, stacked.index)
    assert list(expected.index[expected.a.isna()]) == [(1, frame.index[0]), (2, frame.index[0])]
    assert list(ahead.index) == [(run, day) for run in runs for day in pd.date_range("2001-10-28", periods=2)]
    assert ahead.index.names == ["run", "date"]

    woven = stacked.swaplevel().sort_index()
    pd.testing.assert_frame_equal(CaDRe(**QUICK).fit(woven).sources_, expected.swaplevel().sort_index())
    pd.testing.assert_frame_equal(forecast(woven), ahead.swaplevel())
    np.testing.assert_array_equal(CaDRe(**QUICK).fit(runs).sources_, expected)
    by_column = Forecaster(2, learned="none", series="run").fit(stacked.reset_index())
    np.testing.assert_array_equal(by_column.predict(stacked.reset_index()), ahead)


def test_arrays_and_frames_mix_by_position(frame: pd.DataFrame) -> None:
    from_frame, from_array = CaDRe(**QUICK).fit(frame), CaDRe(**QUICK).fit(frame.to_numpy())
    np.testing.assert_allclose(from_frame.predict(frame.to_numpy()), from_frame.predict(frame))
    pd.testing.assert_frame_equal(from_array.predict(frame), from_frame.predict(frame))
    with pytest.raises(InputError, match="X has 3 features, but CaDRe is expecting 4"):
        from_frame.predict(frame.to_numpy()[:, :3])


DAYS = pd.date_range("2021-01-01", periods=120)


@pytest.mark.parametrize(
    "index",
    [
        pd.RangeIndex(100, 700, 5),
        pd.Index(np.arange(120) ** 2 % 127, name="subject"),
        DAYS.tz_localize("Europe/Berlin").rename("a"),
        pd.period_range("1990Q3", periods=120, freq="Q-MAR"),
        pd.period_range("2000-01-03", periods=120, freq="W-WED"),
        pd.period_range("2000-01-03", periods=120, freq="h"),
        pd.timedelta_range("0h", periods=120, freq="6h", name="lead"),
        pd.MultiIndex.from_product([["x", "y"], DAYS[:60]], names=["run", None]),
        pd.MultiIndex.from_product([range(1990, 2020), range(1, 5)], names=["year", "quarter"]),
    ],
    ids=lambda index: f"{index.dtype} {index.names}",
)
def test_a_frame_and_its_parquet_file_give_the_same(index: pd.Index, tmp_path: Path) -> None:
    frame = pd.DataFrame(chain(120), index, list("abcd"))
    frame = frame.assign(c=frame.c > 0, d=pd.Categorical(np.array(list("uvw"))[np.arange(120) ** 2 % 7 % 3]))
    frame.to_parquet(tmp_path / "frame.parquet")
    for name, data in ("frame", frame), ("file", tmp_path / "frame.parquet"):
        model = CaDRe(**QUICK).fit(data)
        assert model.variables_ == ["a", "b", "c", "d=v", "d=w"]
        model.write(tmp_path / name, report=False)
    own, theirs = (pd.read_csv(tmp_path / name / "sources.csv", dtype=str) for name in ("frame", "file"))
    # Each spells the times in its own way.
    for table in own, theirs:
        table["time"] = table.time.str.replace("T", " ").str.removesuffix(" 00:00:00")
    pd.testing.assert_frame_equal(own, theirs)


@pytest.mark.parametrize("convert", [pyarrow.table, pyarrow.record_batch, polars.from_pandas])
def test_arrow_tables_keep_their_names(frame: pd.DataFrame, convert: Callable[[pd.DataFrame], Any]) -> None:
    expected, model = CaDRe(**QUICK).fit(frame), CaDRe(**QUICK).fit(convert(frame.reset_index()))
    assert model.variables_ == list("abcd")
    np.testing.assert_array_equal(model.sources_, expected.sources_)
    np.testing.assert_array_equal(model.predict(convert(frame.reset_index().iloc[:, ::-1])), expected.predict(frame))
    from_array = CaDRe(**QUICK).fit(frame.to_numpy())
    np.testing.assert_array_equal(from_array.predict(convert(frame.reset_index(drop=True))), from_array.predict(frame))


def test_a_long_frame_has_a_variable_for_each_station(frame: pd.DataFrame) -> None:
    long = frame.rename_axis(columns="station").stack().rename("flow")
    expected = CaDRe(**QUICK).fit(frame.rename(columns={"a": "spring"})).sources_
    for data, wide in (long.reset_index(), None), (long, "station"):
        sources = CaDRe(**QUICK, wide=wide, rename={"a": "spring"}).fit(data).sources_
        pd.testing.assert_frame_equal(sources, expected, check_freq=False)
