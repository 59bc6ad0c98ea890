"""xarray's objects keep their coordinates."""

import pathlib
from typing import Any

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from conftest import QUICK, Command, chain
from hindcause import CaDRe, Forecaster, InputError


def forecaster(**options: Any) -> Forecaster:
    return Forecaster(2, learned="none", **options)


def by_name(model: Forecaster, path: str) -> dict[str, float]:
    """The first step of the forecast from a file, whose columns have no other label than their names."""
    forecast = model.forecast(path)
    return dict(zip(forecast.variables, forecast.mean[0], strict=True))


def test_a_gridded_forecast_is_gridded(field: xr.DataArray, command: Command) -> None:
    given, model = field.copy(deep=True), forecaster(anomalies=True).fit(field)
    ahead = model.predict()
    xr.testing.assert_identical(field, given)
    assert (ahead.name, ahead.dims, ahead.attrs) == ("sst", field.dims, field.attrs)
    assert list(ahead.time.values) == list(pd.date_range("2010-01-01", periods=2, freq="MS"))
    xr.testing.assert_identical(ahead[0].isnull().drop_vars("time"), field[0].isnull().drop_vars("time"))
    field.to_netcdf("data.nc")
    assert ahead[0, 1, 2] == by_name(model, "data.nc")["lat5.1_lon180"]
    xr.testing.assert_identical(model.predict(field), ahead)

    turned = field.transpose("longitude", "time", "latitude").isel(longitude=[2, 0, 3, 1])
    expected = ahead.transpose(*turned.dims).sel(longitude=turned.longitude)
    xr.testing.assert_identical(forecaster(anomalies=True).fit(turned).predict(), expected)


def test_noise_terms_lie_where_the_data_did(field: xr.DataArray) -> None:
    model = CaDRe(**QUICK, lat=(0, 6), time=(1995, 2009)).fit(field)
    box = field.sel(latitude=slice(6, 0), time=slice("1995", None))
    xr.testing.assert_allclose((model.sources_ + model.predict(box))[1:], box[1:])
    assert model.latents_.dims == ("time", "driver")
    xr.testing.assert_identical(model.latents_.time, box.time)


@pytest.mark.parametrize("is_curvilinear", [False, True])
def test_blocks_have_their_own_coordinates(field: xr.DataArray, is_curvilinear: bool) -> None:
    field = field.rename(latitude="y", longitude="x") if is_curvilinear else field
    if is_curvilinear:
        lat, lon = xr.broadcast(field.y, field.x)
        field = field.assign_coords(lat=lat + 0.01 * lon, lon=lon).drop_vars(["y", "x"])
    forecast = forecaster(coarsen=2).fit(field).forecast()
    lat, lon = xr.broadcast(*(forecast.mean[name] for name in (("lat", "lon") if is_curvilinear else field.dims[1:])))
    assert (forecast.mean.dims, forecast.mean.shape) == (field.dims, (2, 2, 2))
    places = [name.removeprefix("lat").split("_lon") for name in forecast.variables]
    np.testing.assert_allclose(np.float64(places), np.column_stack([lat.values.flat, lon.values.flat]), rtol=1e-6)


@pytest.mark.parametrize("calendar", ["360_day", "noleap", "julian"])
def test_calendars(calendar: str, command: Command) -> None:
    days = xr.date_range("1999-05-01", periods=302, calendar=calendar, use_cftime=True)
    data = xr.DataArray(chain(300), {"time": days[:300], "index": ["p", "q", "r", "s"]}, name="value")
    model = forecaster().fit(data)
    assert (list(model.predict().time.values), model.variables_) == (list(days[300:]), ["p", "q", "r", "s"])
    assert list(forecaster().fit(data.to_pandas()[:250]).predict().index) == list(days[250:252])
    data.to_netcdf("data.nc")
    command("forecast data.nc --horizon 2 --learned none --out out")
    model.save("ours")
    assert pathlib.Path("ours").read_bytes() == pathlib.Path("out/model.safetensors").read_bytes()


def test_stations() -> None:
    places = {"station": ["Oslo", "Bern", "Rome", "Riga"], "lat": ("station", [60, 47, 42, 57.0])}
    coords = places | {"lon": ("station", [11, 7, 12, 24.0]), "time": np.arange(0.0, 100, 0.5)}
    data = xr.DataArray(chain(200).T, coords, ["station", "time"])
    ahead = forecaster(lat="45N:65N").fit(data).predict()
    assert (ahead.dims, ahead.name, list(ahead.time)) == (data.dims, None, [100, 100.5])
    assert (list(ahead.station), list(ahead.lat)) == (["Oslo", "Bern", "Riga"], [60, 47, 57])
    near = CaDRe(**QUICK, max_distance=1000).fit(data).edges_
    assert {frozenset((edge.cause, edge.effect)) for edge in near if edge.cause != edge.effect} == {
        frozenset(["Bern", "Rome"])
    }


def test_steps_keep_their_coordinates_and_their_order(field: xr.DataArray) -> None:
    backward = field.assign_coords(run=("time", np.arange(240) % 7))[::-1]
    model = CaDRe(**QUICK, time=":2005").fit(backward)
    xr.testing.assert_identical(model.latents_.run, backward.run[backward.time.dt.year <= 2005])
    xr.testing.assert_identical(model.sources_.drop_vars("run")[::-1], model.fit(field).sources_)
    # Its cells may be in any order.
    with pytest.raises(InputError, match="needs the coordinates"):
        model.transform(field.values)


def test_steps_of_less_than_a_second() -> None:
    stamps = pd.date_range("2001-01-01", periods=302, freq="100ms")
    data = xr.DataArray(chain(300).astype(object), {"time": stamps[:300]}, ["time", "channel"])
    xr.testing.assert_identical(CaDRe(**QUICK).fit(data).sources_.time, data.time)
    assert list(forecaster().fit(data).predict().time.values) == list(stamps[300:])


def test_stacked_cells(field: xr.DataArray) -> None:
    cells = field.stack(cell=["latitude", "longitude"]).dropna("cell")
    ahead = forecaster().fit(cells).predict()
    xr.testing.assert_allclose(ahead.unstack().sel(latitude=field.latitude), forecaster().fit(field).predict())


def test_a_dataset_with_members_and_levels(field: xr.DataArray, command: Command) -> None:
    small = field[:, 1:, :2]
    levels = xr.concat([small, small[::-1].assign_coords(time=small.time)], pd.Index([850, 500], name="level"))
    runs = pd.Index(["r1", "r2", "r3"], name="member")
    data = xr.Dataset(
        {
            "t": xr.concat([levels + n for n in range(3)], runs),
            "sst": xr.concat([field[:, :1, :2]] * 3, runs).rename(latitude="lat", longitude="lon"),
            "area": small[0].drop_vars("time"),
        }
    )
    with pytest.raises(InputError, match="Choose with level=850, or take each as a field with level='all'"):
        forecaster().fit(data)
    model = forecaster(level=[500, 850], member=["r3", "r1"]).fit(data)
    ahead = model.predict()
    assert (list(ahead), ahead.t.dims, ahead.sst.dims) == (["t", "sst"], data.t.dims, data.sst.dims)
    assert (list(ahead.member), list(ahead.level)) == (["r1", "r3"], [850, 500])
    data.to_netcdf("data.nc")
    from_file = forecaster(var=["t", "sst"], level=[500, 850], member=["r3", "r1"]).fit("data.nc")
    assert ahead.t.sel(member="r3", level=500)[0, 0, 1] == by_name(from_file, "data.nc")["t_level500_lat5.1_lon175"]
    assert list(forecaster(var="sst").fit(data).predict()) == ["sst"]


def test_lazy_and_packed_arrays(field: xr.DataArray, command: Command) -> None:
    field.attrs["valid_range"] = np.int16([-30000, 30000])
    field.to_netcdf("data.nc", encoding={"sst": {"dtype": "i2", "scale_factor": 0.01, "_FillValue": -32768}})
    expected = CaDRe(**QUICK, lat=(0, 6), anomalies=True).fit("data.nc")
    expected.save("expected")
    for options in {}, {"chunks": {"time": 100}}, {"decode_cf": False}:
        with xr.open_dataset("data.nc", **options) as data:
            CaDRe(**QUICK, lat=(0, 6), anomalies=True).fit(data).save("ours")
            assert pathlib.Path("ours").read_bytes() == pathlib.Path("expected").read_bytes()


def test_only_what_is_selected_is_loaded(field: xr.DataArray) -> None:
    def refuse(block: xr.DataArray) -> xr.DataArray:
        if 10 < block.latitude[0]:
            raise OSError("the disk has gone")
        return block

    lazy = field.chunk(latitude=1)
    lazy = lazy.map_blocks(refuse, template=lazy)
    assert len(CaDRe(**QUICK, lat=(0, 6)).fit(lazy).variables_) == 8
    with pytest.raises(InputError, match="OSError: the disk has gone"):
        CaDRe(**QUICK).fit(lazy)


@pytest.mark.usefixtures("command")
def test_patterns_and_transport_lie_on_the_grid() -> None:
    random = np.random.default_rng(0)
    coords = {"time": pd.date_range("1990-01-01", periods=400), "lat": np.arange(4.0, -4, -1), "lon": np.arange(10.0)}
    values = random.normal(size=(400, 8, 10))
    for step in range(1, 400):
        values[step, :, 1:] += 0.5 * values[step - 1, :, :-1]
    pattern = 3 * np.exp(-((coords["lat"][:, None] - 2) ** 2 + (coords["lon"] - 6) ** 2) / 12)
    field = xr.DataArray(values + random.normal(size=(400, 1, 1)) * pattern, coords, name="sst", attrs={"units": "K"})
    model = CaDRe().fit(field)

    found = model.patterns_
    assert (found.dims, found.attrs, list(found.driver)) == (("driver", "lat", "lon"), {"units": "K"}, ["z0"])
    assert list(found.lat) == list(field.lat) and abs(found[0] - pattern).max() < 0.5
    expected = xr.corr(field, model.latents_, "time").transpose(*found.dims)
    np.testing.assert_allclose(model.correlations_, expected, atol=1e-9)
    assert 0.7 < model.transport_.east.mean() / (0.5 * 111.2) < 1.1 and model.transport_.significant.mean() > 0.9

    model.write("out")
    table, results = pd.read_csv("out/transport.csv"), xr.load_dataset("out/results.nc")
    pd.testing.assert_frame_equal(table, pd.DataFrame(model.transport_), check_dtype=False)
    np.testing.assert_allclose(results.pattern.sel(lat=field.lat), found)
    np.testing.assert_allclose(results.transport_east.values.ravel(), table.east, rtol=1e-6)
    np.testing.assert_allclose(table.east_m_s, table.east / 86.4, rtol=1e-6)
    assert list(CaDRe.load("out").transport_.east) == list(model.transport_.east)
