"""Data in memory give what the command line gives for their file."""

import json
import pathlib
from typing import Any

import hindcause
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from conftest import QUICK, QUICK_OPTIONS, Command, chain
from hindcause import SLCD, CaDRe, Forecaster


def assert_same_folders(*needed: str, named_alike: bool = False) -> None:
    """Only the summary and the page name the input."""
    ours, theirs = (
        {file.name: file.read_bytes() for file in pathlib.Path(own).iterdir()} for own in ("ours", "theirs")
    )
    assert ours.keys() == theirs.keys() >= set(needed)
    differing = [name for name in ours if ours[name] != theirs[name]]
    assert set(differing) <= (set() if named_alike else {"summary.json", "report.html"})
    summaries = [json.loads(own["summary.json"]) | {"input": None, "preparation": None} for own in (ours, theirs)]
    assert summaries[0] == summaries[1]


@pytest.fixture(params=["array", "frame", "field"])
def case(request: Any, command: Command, frame: pd.DataFrame, field: xr.DataArray) -> tuple[Any, dict[str, Any], str]:
    """The data, their options, and the same on the command line. Each has a sum for SLCD to find."""
    if request.param == "array":
        data = chain(300)
        data[:, 3], data[17, 0] = data[:, 0] - 2 * data[:, 2], -9999
        np.save("data.npy", data)
        return data, {"detrend": True}, "data.npy --detrend"
    if request.param == "frame":
        broken = frame.drop(frame.index[100:130]).assign(d=frame.a + frame.c, note="text")
        broken.to_csv("data.csv")
        return broken, {}, "data.csv"
    field[:, 2, 0] = field[:, 1, 1] + field[:, 2, 2]
    field.to_netcdf("data.nc")
    return field, {"anomalies": True, "lon": (170, 180)}, "data.nc --anomalies --lon 170:180"


def test_cadre(case: Any, command: Command) -> None:
    data, options, words = case
    command(f"cadre {words} {QUICK_OPTIONS} --seed 5 --bootstrap 2 --out theirs")
    model = CaDRe(**QUICK, **options, seed=5, bootstrap=2).fit(data)
    model.write("ours")
    assert_same_folders("edges.csv", "model.safetensors", "sources.csv", "bootstrap.csv")
    for table, file in (model.edges_, "edges.csv"), (model.bootstrap_edges_, "bootstrap.csv"):
        written = pd.read_csv(f"theirs/{file}", dtype={"varies_with": str}).fillna({"varies_with": ""})
        assert len(written) > 3
        pd.testing.assert_frame_equal(pd.DataFrame(table), written, check_dtype=False, rtol=1e-6)
    assert [own.code for own in model.warnings_] == [own["code"] for own in summary()["warnings"]]


def summary() -> Any:
    return json.loads(pathlib.Path("theirs/summary.json").read_text())


def test_slcd(case: Any, command: Command) -> None:
    data, options, words = case
    command(f"slcd {words} --out theirs")
    model = SLCD(**options).fit(data)
    model.write("ours")
    ours, theirs = (pathlib.Path(own, "edges.csv").read_bytes() for own in ("ours", "theirs"))
    assert ours == theirs
    assert (model.verdict_, model.identities_) == (summary()["verdict"], summary()["identities"])
    assert len(model.identities_) == 1


def test_slcd_edges(command: Command) -> None:
    table = hindcause.simulate_table(10, 200, noise=0.01)
    frame = pd.DataFrame(table.data, columns=table.variables)
    frame.to_csv("data.csv", index=False)
    command("slcd data.csv --out theirs")
    model = SLCD().fit(frame)
    model.write("ours")
    assert_same_folders("edges.csv", "structure.csv")
    assert len(model.edges_) == len(table.edges)
    pd.testing.assert_frame_equal(pd.DataFrame(model.edges_), pd.read_csv("theirs/edges.csv"), check_dtype=False)


def test_forecaster(case: Any, command: Command) -> None:
    data, options, words = case
    command(f"forecast {words} --horizon 3 --learned none --out theirs")
    Forecaster(3, learned="none", **options).fit(data).write("ours")
    assert_same_folders("forecast.csv", "model.safetensors")


def test_a_fit_with_a_driver_and_its_saved_model(command: Command, world: hindcause.World, driven: CaDRe) -> None:
    np.save("data.npy", world.data)
    np.save("new.npy", world.data[:100])
    command("cadre data.npy --latents 1 --lags 0 --latent-lags 1 --driver-delay 0 --bootstrap 4 --seed 3 --out theirs")
    driven.write("ours")
    assert_same_folders("edges.csv", "latents.csv", "edges_over_time.csv", "model.safetensors")
    np.testing.assert_allclose(driven.latents_[:, 0], pd.read_csv("theirs/latents.csv").z0, rtol=1e-6)

    loaded = CaDRe.load("theirs")
    np.testing.assert_array_equal(loaded.transform(world.data), driven.latents_)
    driven.save("saved.safetensors")
    command("apply saved.safetensors new.npy --start 50 --graph-at 7 --out theirs --overwrite")
    applied = loaded.apply(world.data[:100], start=50)
    applied.write("ours", overwrite=True, graph_at=7)
    assert_same_folders("latents.csv", "edges_over_time.csv")
    np.testing.assert_allclose(applied.edges_at(7).weight, pd.read_csv("theirs/edges.csv").weight, rtol=1e-12)
    over_time = pd.read_csv("theirs/edges_over_time.csv", index_col=0)
    np.testing.assert_allclose(applied.edges_over_time(), over_time, rtol=1e-6)


def test_a_saved_forecaster_and_a_backtest(command: Command, frame: pd.DataFrame) -> None:
    frame.to_csv("data.csv")
    Forecaster(2, learned="none").fit(frame[:250]).save("saved.safetensors")
    command("forecast data.csv --model saved.safetensors --out theirs")
    loaded = Forecaster.load("saved.safetensors")
    loaded.forecast(frame).write("ours")
    assert_same_folders("forecast.csv")
    assert loaded.horizon == 2
    with pytest.raises(hindcause.InputError, match="by name alone"):
        loaded.predict(frame.to_numpy())
    with pytest.raises(hindcause.InputError, match="go to CaDRe.load, and those of `forecast` to Forecaster.load"):
        CaDRe.load("saved.safetensors")

    command("backtest data.csv --horizon 2 --learned none --split 200,240,300 --intervals --out theirs --overwrite")
    backtest = Forecaster(2, learned="none").backtest(frame, split=(200, 240, 300))
    backtest.write("ours", overwrite=True, intervals=True)
    assert_same_folders("predictions.npy", "lower.npy")
    assert backtest.origins == range(240, 299)
    np.testing.assert_array_equal(backtest.predictions(), np.load("theirs/predictions.npy"))
    np.testing.assert_array_equal(backtest.intervals(range(250, 260))[1], np.load("theirs/upper.npy")[10:20])
    assert (
        backtest.scores["model"]["mse"] == summary()["scores"]["model"]["mse"] < backtest.scores["climatology"]["mse"]
    )
    for table, file in (backtest.by_step, "step"), (backtest.by_variable, "variable"):
        written = pd.read_csv(f"theirs/scores_by_{file}.csv")
        pd.testing.assert_frame_equal(pd.DataFrame(table), written, check_dtype=False)


def test_paths_give_every_byte(command: Command, frame: pd.DataFrame) -> None:
    frame[["a", "b"]].to_csv("one.csv")
    frame[["c", "d"]].to_parquet("two.parquet")
    pathlib.Path("rules.csv").write_text("rule,cause,effect\nforbid,a,b\n")
    knowledge = "--knowledge rules.csv --tier a,b --tier c --max-distance none --time 2001-02: --restarts 2"
    command(f"cadre one.csv two.parquet {QUICK_OPTIONS} {knowledge} --out theirs")
    settings = {"knowledge": "rules.csv", "tiers": [["a", "b"], "c"], "max_distance": np.inf, "restarts": 2}
    model = CaDRe(**QUICK, **settings, time=("2001-02", None)).fit(["one.csv", pathlib.Path("two.parquet")])
    model.write("ours")
    assert_same_folders("summary.json", "report.html", named_alike=True)
    assert model.report().html == pathlib.Path("theirs/report.html").read_text()
    assert (model.variables_, model.sources_.shape) == (list("abcd"), (269, 4))
    with pytest.raises(hindcause.InputError, match="or pass overwrite=True"):
        CaDRe(**QUICK).fit(frame).write("ours")
