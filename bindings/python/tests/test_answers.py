"""Questions to a fitted model: labelled answers, and the files of the command line."""

import subprocess
import sys

import hindcause
import numpy as np
import pandas as pd
import pytest
import xarray as xr

pytestmark = pytest.mark.filterwarnings("ignore::hindcause.HindcauseWarning")


def rivers(seed=0, weight=0.8):
    rain, river = np.random.default_rng(seed).normal(size=(2, 600))
    river[1:] += weight * rain[:-1]
    return pd.DataFrame({"rain": rain, 7: 10 * river}, pd.date_range("1970", periods=600, freq="MS", name="time"))


@pytest.fixture(scope="module")
def model():
    return hindcause.CaDRe(latents=0).fit(rivers())


def test_answers_keep_the_labels_of_a_frame(model):
    effects = model.effect("rain", 2)
    assert effects.response.index.name == "step"
    assert effects.response[7].tolist() == pytest.approx([0, 8, 0], abs=1)
    assert effects.low[7][1] < effects.response[7][1] < effects.high[7][1]
    assert effects.table.effect.tolist() == ["rain"] * 3 + [7] * 3
    assert set(effects.figures()) == {"responses", "cumulative", "paths"}

    replay = model.what_if("rain", (pd.Timestamp("1997-01-01"), "1997-12"), by=1, steps=1)
    pd.testing.assert_frame_equal(
        replay.observed, rivers()["1997-01":"1998-01"], check_freq=False, check_column_type=False
    )
    assert replay.difference[7].tolist() == pytest.approx([0] + [8] * 12, abs=1)

    parts = model.attribute(7, "1997-06")
    assert parts.value == rivers()[7]["1997-06-01"]
    assert parts.table.amount.sum() == pytest.approx(parts.value - parts.usual)


def test_a_loaded_model_writes_the_table_of_the_command_line(model, tmp_path):
    rivers().to_csv(tmp_path / "data.csv")
    model.save(tmp_path / "model.safetensors")
    loaded = hindcause.CaDRe.load(tmp_path / "model.safetensors")
    with pytest.raises(hindcause.InputError, match="loaded model"):
        loaded.effect("rain", 2)
    loaded.effect("rain", 2, hold=-1, data=tmp_path / "data.csv").write(tmp_path / "python")
    words = "effect model.safetensors data.csv --cause rain --steps 2 --hold -1 --out shell".split()
    subprocess.run([sys.executable, "-m", "hindcause", *words], cwd=tmp_path, check=True, capture_output=True)
    for file in ("effects.csv", "report.html"):
        assert (tmp_path / "python" / file).read_bytes() == (tmp_path / "shell" / file).read_bytes()


def test_the_response_of_a_field_lies_on_its_grid():
    values = np.random.default_rng(1).normal(size=(300, 2, 3))
    values[1:, :, 1:] += 0.7 * values[:-1, :, :-1]
    axes = {"time": pd.date_range("1990", periods=300, freq="MS"), "lat": [5.0, 0.0], "lon": [180.0, 185.0, 190.0]}
    fitted = hindcause.CaDRe(latents=0).fit(xr.DataArray(values, axes, list(axes), "sst"))
    effects = fitted.effect(next(name for name in fitted.variables_ if name.endswith("lat5_lon180")), 1)
    assert effects.response.dims == ("step", "lat", "lon")
    assert effects.response.sel(step=1).values == pytest.approx(np.array([[0, 0.7, 0], [0, 0, 0]]), abs=0.15)
    assert "response_map" in effects.figures()


def test_a_comparison_finds_the_changed_edge():
    estimator = hindcause.CaDRe(latents=0)
    comparison = estimator.compare(rivers(), rivers(1, 0.3))
    changed = comparison.table[comparison.table.changed]
    assert comparison.p_value < 0.01
    assert (changed.cause.tolist(), changed.effect.tolist()) == (["rain"], [7])
    assert changed.difference[0] == pytest.approx(-5, abs=1.5)
    assert estimator.compare(rivers(), periods=((None, 1994), "1995:")).p_value > 0.05
    assert estimator.compare(rivers(), seasons=("DJF", "JJA")).p_value > 0.05
    with pytest.raises(hindcause.InputError, match="either"):
        estimator.compare(rivers())
