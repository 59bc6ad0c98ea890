"""scikit-learn's conventions."""

import copy
import pickle
import re
from typing import Any

import hindcause
import numpy as np
import pandas as pd
import pytest
import sklearn.exceptions
import xarray as xr
from conftest import QUICK, chain
from hindcause import SLCD, CaDRe, Forecaster, InputError
from sklearn.base import clone
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GridSearchCV, TimeSeriesSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import estimator_checks_generator
from sklearn.utils.validation import check_is_fitted

#: Many checks fit fewer rows than a time series needs.
TOO_SHORT = re.compile("at least 30 rows|training rows|training windows")
#: Here a vector is one variable, too few rows are refused in other words, and all arrays are NumPy's.
OTHER_WAYS = {"check_fit1d", "check_fit2d_predict1d", "check_fit2d_1sample", "check_array_api_input"}


@pytest.mark.filterwarnings("ignore:.*does not inherit from")
@pytest.mark.parametrize(
    ("estimator", "least"),
    [(SLCD(), 42), (CaDRe(independent_rows=True), 23), (Forecaster(learned="none"), 24)],
    ids=repr,
)
def test_the_estimator_checks(estimator: Any, least: int) -> None:
    passed = 0
    for own, check in estimator_checks_generator(estimator):
        if check.func.__name__ not in OTHER_WAYS:
            try:
                check(own)
                passed += 1
            except (AssertionError, InputError) as failure:
                if not TOO_SHORT.search(f"{failure} {failure.__cause__}"):
                    raise
    assert passed >= least


def estimators() -> list[Any]:
    return [
        CaDRe(**QUICK, bootstrap=2, anomalies=True),
        SLCD(detrend=True),
        Forecaster(2, learned="none", anomalies=True),
    ]


@pytest.mark.parametrize("estimator", estimators(), ids=repr)
def test_cloning_and_pickling(estimator: Any, field: xr.DataArray, tmp_path: Any) -> None:
    for twin in clone(estimator), pickle.loads(pickle.dumps(estimator)), eval(repr(estimator)):
        assert twin.get_params() == estimator.get_params()
        for use in lambda own: own.predict(field), lambda own: own.variables_, check_is_fitted:
            with pytest.raises(sklearn.exceptions.NotFittedError) as raised:
                use(twin)
            assert isinstance(pickle.loads(pickle.dumps(raised.value)), sklearn.exceptions.NotFittedError)

    estimator.fit(field).write(tmp_path / "first")
    assert not hasattr(clone(estimator), "variables_")
    for twin in pickle.loads(pickle.dumps(estimator)), copy.deepcopy(estimator):
        xr.testing.assert_identical(twin.predict(field), estimator.predict(field))
        twin.write(tmp_path / "second")
        for file in (tmp_path / "first").iterdir():
            assert file.read_bytes() == (tmp_path / "second" / file.name).read_bytes()


def test_a_pickle_holds_the_networks(driven: CaDRe, world: hindcause.World, tmp_path: Any) -> None:
    driven.save(tmp_path / "model")
    for model in driven, CaDRe.load(tmp_path / "model"):
        np.testing.assert_array_equal(pickle.loads(pickle.dumps(model)).transform(world.data), driven.latents_)
    assert np.abs(np.corrcoef(driven.latents_[:, 0], world.latents[:, 0])[0, 1]) > 0.8
    assert list(driven.get_feature_names_out()) == ["z0"]


def test_features_and_settings(frame: pd.DataFrame) -> None:
    model = CaDRe(**QUICK).fit(frame.reset_index())
    assert (model.n_features_in_, list(model.feature_names_in_)) == (5, ["date", *"abcd"])
    assert not hasattr(model.fit(frame.to_numpy()), "feature_names_in_")
    assert repr(Forecaster(3).set_params(seed=1, lookback=9)) == "Forecaster(horizon=3, lookback=9, seed=1)"
    with pytest.raises(ValueError, match="Invalid parameter 'lag'"):
        model.set_params(lag=1)
    with pytest.raises(InputError):
        model.fit(frame[:5])
    assert model.variables_ == ["x0", "x1", "x2", "x3"]


def test_a_pipeline_and_a_search() -> None:
    table = hindcause.simulate_table(10, 300, noise=0.01)
    frame = pd.DataFrame(table.data, columns=table.variables)
    pipeline = make_pipeline(StandardScaler(), SLCD(), LinearRegression()).fit(frame, frame.x10)
    assert list(pipeline[:2].get_feature_names_out()) == ["x1", "x2", "x3", "x4"]
    assert pipeline.score(frame, frame.x10) > 0.999
    roots = SLCD().set_output(transform="pandas").fit_transform(table.data)
    pd.testing.assert_frame_equal(roots, pd.DataFrame(table.data[:, :4], columns=["x0", "x1", "x2", "x3"]))

    search = GridSearchCV(SLCD(), {"tau": np.array([1, 3])}, cv=2, error_score="raise").fit(frame)
    assert (search.best_params_, search.best_score_) == ({"tau": 3}, pytest.approx(0.6, abs=0.001))


def test_cadre_in_a_pipeline(world: hindcause.World) -> None:
    paper = CaDRe(estimator="paper", latents=1, lags=0, paper={"steps": 20, "prior_width": 8})
    pipeline = make_pipeline(StandardScaler(), paper).set_output(transform="pandas")
    drivers = pipeline.fit_transform(pd.DataFrame(world.data, index=range(10, 410)))
    assert (list(drivers), drivers.index[0]) == (["z0"], 10)
    with pytest.raises(InputError, match="paper estimator"):
        pipeline.predict(world.data)


def test_a_forecaster_is_scored_on_the_rows_that_follow(frame: pd.DataFrame) -> None:
    model, actual = Forecaster(3, learned="none").fit(frame[:250]), frame[250:]
    errors = (model.predict() - actual[:3]) / frame[:250].std(ddof=0)
    assert model.score(actual) == pytest.approx(-(errors**2).to_numpy().mean(), rel=0.01)
    with pytest.raises(InputError, match="must follow the fitted ones, from 2001-09-08"):
        model.score(frame[260:])

    waves = 5 * np.sin(np.arange(400) * 2 * np.pi / 7.3)[:, None] + 0.1 * chain(400, 2)
    folds = TimeSeriesSplit(2, test_size=5)
    search = GridSearchCV(Forecaster(5, learned="none"), {"lookback": [1, 24]}, cv=folds, error_score="raise").fit(
        waves
    )
    assert search.best_params_ == {"lookback": 24}
