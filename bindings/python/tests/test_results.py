"""Graphs for other tools, figures, streams, and what is said about bad settings."""

import base64
import html
import pickle
import re
import warnings
import xml.etree.ElementTree as xml
from typing import Any

import hindcause
import numpy as np
import pandas as pd
import pytest
from conftest import QUICK, chain, links
from hindcause import SLCD, CaDRe, Forecaster, HindcauseWarning, InputError
from hindcause._errors import reworded


def test_networkx(driven: CaDRe) -> None:
    graph, edge = driven.to_networkx(), driven.edges_[0]
    assert (list(graph), graph.number_of_edges()) == (driven.variables_, len(driven.edges_))
    assert graph.edges[edge.cause, edge.effect, edge.lag] == {name: edge[name] for name in edge.dtype.names[2:]}


def test_tigramite_arrays() -> None:
    data = np.column_stack([chain(400, 2), np.random.default_rng(1).normal(size=(400, 4))])
    data[:, 3] += data[:, 2]
    data[:, 5] -= data[:, 4]
    model = CaDRe(**QUICK | {"lags": 2}, required=[(5, 4)]).fit(data)
    arrays = model.to_tigramite()
    graph, values = arrays["graph"], arrays["val_matrix"]
    assert (graph.shape, graph.dtype, arrays["var_names"]) == ((6, 6, 3), "<U3", model.variables_)
    assert {tuple(at): graph[tuple(at)] for at in np.argwhere(graph).tolist()} == {
        **dict.fromkeys([(0, 0, 1), (0, 1, 1), (1, 1, 1), (5, 4, 0)], "-->"),
        **{(4, 5, 0): "<--", (2, 3, 0): "o-o", (3, 2, 0): "o-o"},
    }
    np.testing.assert_array_equal(values != 0, graph != "")
    np.testing.assert_array_equal(values[..., 0], values[..., 0].T)
    assert values[4, 5, 0] == pytest.approx(-(0.5**0.5), abs=0.05)


def test_slcd_finds_the_truth() -> None:
    table = hindcause.simulate_table(10, 200)
    frame = pd.DataFrame(table.data, columns=table.variables) + 7
    model = SLCD().fit(frame)
    assert (model.verdict_, model.roots_, links(model.edges_)) == ("exact", table.variables[:4], links(table.edges))
    np.testing.assert_allclose(table.data @ model.structure_.T, table.data, atol=1e-9)
    pd.testing.assert_frame_equal(model.predict(frame.assign(x10=np.nan)), frame)
    pd.testing.assert_frame_equal(model.transform(frame), frame[model.roots_])
    with pytest.warns(HindcauseWarning, match=r"try CaDRe\(independent_rows=True\). \[misfit\]"):
        assert SLCD().fit(chain(2000, 6)).structure_ is None


def test_a_figure_is_saved_in_the_format_that_its_name_says(frame: pd.DataFrame, tmp_path: Any) -> None:
    report = CaDRe(**QUICK).fit(frame).report()
    for name, start in {"a.svg": b"<", "a.PNG": b"\x89PNG", "a.jpg": b"\xff\xd8\xff", "a.pdf": b"%PDF"}.items():
        report.figures["graph"].save(tmp_path / name)
        assert (tmp_path / name).read_bytes().startswith(start)
    for result in (report, report.figures["graph"]):
        with pytest.raises(InputError, match="names a format that cannot be written"):
            result.save(tmp_path / "a.tiff")
    assert not (tmp_path / "a.tiff").exists()


def test_figures_keep_text_as_text(frame: pd.DataFrame, tmp_path: Any) -> None:
    name = "<script>&\"'"
    model = CaDRe(**QUICK, drop=[], tiers=[name]).fit(frame.rename(columns={"a": name}))
    figure = model.figures()["graph"]
    assert name in "".join(xml.fromstring(figure._repr_svg_()).itertext())
    shown = model._repr_html_() or ""
    assert base64.b64decode(re.findall('base64,(.*?)"', shown)[0]).decode() == figure.svg
    forecast = Forecaster(2, learned="none").fit(frame.rename(columns={"a": name})).forecast()
    for page in (
        shown,
        model.figures()._repr_html_(),
        model.report().html,
        model.report()._repr_html_(),
        forecast._repr_html_(),
    ):
        assert page and "<script>" not in page
    assert html.escape(html.escape(name, quote=False)[:19]) in model.report()._repr_html_()
    assert CaDRe()._repr_html_() is None
    model.save(tmp_path / "model")
    assert CaDRe.load(tmp_path / "model").figures()["graph"] == figure


def test_a_forecast_has_intervals(frame: pd.DataFrame) -> None:
    model = Forecaster(4, learned="none").fit(frame)
    lower, upper = model.predict_interval()
    assert ((lower < model.predict()) & (model.predict() < upper)).all(axis=None)
    # The first column's noise has a deviation of 1.
    assert (upper - lower).a.iloc[0] == pytest.approx(2 * 1.645, rel=0.25)
    twin = pickle.loads(pickle.dumps(model.forecast()))
    pd.testing.assert_frame_equal(twin.upper, upper)
    with pytest.raises(InputError, match="pickled"):
        twin.report()


def test_a_stream(driven: CaDRe, world: hindcause.World) -> None:
    stream, window = driven.stream(), world.data[:60]
    applied = driven.apply(window)
    drivers, weights = stream.update(window)
    np.testing.assert_allclose(drivers, applied.latents[-1], rtol=1e-4)
    np.testing.assert_allclose(weights, applied.edges_at(59).weight, rtol=1e-4)
    assert stream.columns == driven.variables_

    outputs = np.empty(1), np.empty(len(driven.edges_))
    stream.update(np.asfortranarray(window[:58]))
    stream.push(window[58].tolist())
    for bad in np.empty(2), np.empty(1, np.float32), np.broadcast_to(0.0, 1), window[59, :1]:
        with pytest.raises(InputError, match="drivers must be a writable, contiguous array of 1 float64"):
            stream.push(window[59], bad)
    assert all(ours is given for ours, given in zip(stream.push(window[59], *outputs), outputs, strict=True))
    np.testing.assert_array_equal(outputs[0], drivers)

    by_name = pd.DataFrame(window, columns=stream.columns).iloc[:, ::-1]
    np.testing.assert_array_equal(stream.update(by_name)[0], drivers)
    masked = np.ma.masked_array(window, window == window[-1, 0])
    assert stream.update(masked)[0] == stream.update(masked.filled(np.nan))[0] != drivers
    with pytest.raises(InputError, match=r"a row has 5 values, and the shape of these is \[5, 60\]"):
        stream.update(window.T)


def test_warnings_have_codes_and_blame_the_caller(frame: pd.DataFrame) -> None:
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        CaDRe(**QUICK).fit_transform(frame.assign(e=1.0))
    (warning,) = caught
    assert (warning.category, warning.filename) == (HindcauseWarning, __file__)
    assert pickle.loads(pickle.dumps(warning.message)).code == "constant-columns"


@pytest.mark.parametrize(
    ("estimator", "cause"),
    [
        (CaDRe(latents=-1), "latents: expected a whole number from 0 on, not -1"),
        (CaDRe(lags=np.nan), "lags: "),
        (CaDRe(seed=2**70), "seed: "),
        (CaDRe(estimator="best"), "estimator: expected one of structured, paper"),
        (CaDRe(paper={"step": 1}), 'no setting "step"; there are prior_width'),
        (CaDRe(required=["a", "b"]), r"must list \(cause, effect\)"),
        (CaDRe(forbidden=[("a", "e")]), '"e"'),
        (CaDRe(max_distance="far"), "max_distance must be"),
        (CaDRe(threads=0), "threads must be a whole number from 1 to 1024"),
        (CaDRe(period=12), "`base` and `period` say how anomalies are taken; add anomalies=True"),
        (CaDRe(time="soon"), "time: expected two dates"),
        (CaDRe(mask=np.ones(3)), "mask must be the path of a file"),
        (SLCD(coarsen=2), "need latitudes and longitudes"),
        (SLCD(var="u"), "var='u' applies to none"),
        (Forecaster(0), "the horizon must be from 1"),
        (Forecaster(season="DJF"), "`season` needs average='season'"),
    ],
)
def test_bad_settings(estimator: Any, cause: str, frame: pd.DataFrame) -> None:
    with pytest.raises(InputError, match=cause):
        estimator.fit(frame)


def test_only_options_are_reworded() -> None:
    assert reworded('in "x --time" or a/--lat: --missing none') == """in "x --time" or a/--lat: missing='none'"""
    assert reworded("Choose with --select band=1, or --select band=all") == (
        "Choose with select={'band': 1}, or select={'band': 'all'}"
    )


def test_a_failure_to_write(driven: CaDRe, tmp_path: Any) -> None:
    (tmp_path / "file").touch()
    for write in driven.save, driven.write:
        with pytest.raises(hindcause.WriteError, match="cannot write"):
            write(tmp_path / "file" / "within")


def test_a_forecast_takes_bounds_quantiles_and_a_scenario() -> None:
    noise = np.random.default_rng(0).normal(size=(601, 3))
    cause, wind = noise[:, 0], 20 * noise[1:, 2] % 360
    frame = pd.DataFrame({"cause": cause[1:], "effect": 2 * cause[:-1] + 0.2 * noise[1:, 1], "wind": wind})
    settings = {"bounds": {"cause": (None, 0.5)}, "circular": {"wind": 360}, "quantiles": [0.5], "coverage": 0.8}
    model = Forecaster(2, lookback=4, scenarios=True, **settings).fit(frame)
    free = model.forecast()
    assert free.coverage == 0.8
    assert list(free.upper["cause"]) == [0.5, 0.5]
    assert free.quantiles[0.5]["cause"].abs().max() < 0.2
    assert np.cos(np.radians(free.mean["wind"])).min() > 0.99
    scenario = model.forecast(given=pd.DataFrame({"cause": [-2.0, -2.0]}))
    assert scenario.mean["effect"].iloc[1] == pytest.approx(-4, abs=0.3)
