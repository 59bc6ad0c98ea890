"""NumPy arrays of every real type and layout."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pytest
from conftest import QUICK, chain, links
from hindcause import SLCD, CaDRe, Forecaster, InputError

#: Every type holds these exactly.
WHOLE = np.round(4 * chain(200)) + 60


def unaligned(values: np.ndarray) -> np.ndarray:
    return np.frombuffer(b"\0" + values.tobytes(), offset=1).reshape(values.shape)


@pytest.mark.parametrize(
    "convert",
    [
        *[lambda values, kind=kind: values.astype(kind) for kind in "i1 u1 >i2 u8 f2 f4 >f8 g O".split()],
        np.asfortranarray,
        lambda values: values[::-1, ::-1].copy()[::-1, ::-1],
        lambda values: np.repeat(values, 2, axis=1)[:, ::2],
        unaligned,
        np.ndarray.tolist,
    ],
)
def test_any_type_and_layout(convert: Callable[[np.ndarray], Any]) -> None:
    data, expected = convert(WHOLE), CaDRe(**QUICK).fit(WHOLE)
    model = CaDRe(**QUICK).fit(data)
    assert links(model.edges_) == {("x0", "x1", 1), ("x1", "x2", 1), ("x2", "x3", 1)}
    np.testing.assert_array_equal(model.edges_, expected.edges_)
    np.testing.assert_array_equal(model.predict(data), WHOLE - expected.sources_)
    np.testing.assert_array_equal(data, WHOLE)


def test_booleans() -> None:
    data = WHOLE > 60
    np.testing.assert_array_equal(CaDRe(**QUICK).fit(data).sources_, CaDRe(**QUICK).fit(data * 1.0).sources_)


def test_masks_and_codes_are_missing_and_the_data_stay() -> None:
    coded, gappy = WHOLE.copy(), WHOLE.copy()
    coded[5, 1], gappy[5, 1] = -9999, np.nan
    expected = CaDRe(**QUICK).fit(gappy).sources_
    masked = np.ma.masked_array(WHOLE.astype(int), np.isnan(gappy))
    for data in coded, masked:
        np.testing.assert_array_equal(CaDRe(**QUICK).fit(data).sources_, expected)
    assert (coded[5, 1], masked.data[5, 1], masked.mask.sum()) == (-9999, WHOLE[5, 1], 1)
    assert not np.isnan(CaDRe(**QUICK, missing="none").fit(coded).sources_[5, 1])


def test_results_have_the_shape_of_the_input() -> None:
    cube = WHOLE.reshape(200, 2, 2)
    assert CaDRe(**QUICK).fit(cube).variables_ == ["y0_x0", "y0_x1", "y1_x0", "y1_x1"]
    forecasts = [Forecaster(3, learned="none").fit(data).predict() for data in (WHOLE, cube, WHOLE[:, 0])]
    assert [own.shape for own in forecasts] == [(3, 4), (3, 2, 2), (3,)]
    np.testing.assert_allclose(forecasts[1].reshape(3, 4), forecasts[0])

    with pytest.raises(InputError, match='no column "y1_x0"'):
        CaDRe(**QUICK).fit(cube).transform(WHOLE.reshape(200, 1, 4))

    still = np.column_stack([np.ones(200), WHOLE])
    explained = CaDRe(**QUICK, drop=-1).fit(still).predict(still)
    assert np.isnan(explained[-1]).tolist() == [True, False, False, False]


def test_a_list_of_arrays_is_several_series() -> None:
    sources = CaDRe(**QUICK).fit([WHOLE[:120], WHOLE[120:]]).sources_
    assert np.flatnonzero(np.isnan(sources[:, 0])).tolist() == [0, 120]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (WHOLE * 1j, "must be real"),
        (WHOLE.astype(str), "must hold real numbers"),
        (np.where(WHOLE == WHOLE[0, 0], np.inf, WHOLE), '"x0" is infinite in data row 1'),
        (np.zeros((0, 3)), "empty"),
        (np.zeros((9, 2, 2, 2)), r"must be \[time\]"),
        ([[1, 2], [3]], "no array of numbers"),
        (None, "shape"),
        ({"a": [1, 2]}, "make a frame"),
        (np.broadcast_to(np.int8(1), (10**9, 10)), "limit"),
        ("absent.csv", "absent.csv: cannot be read"),
    ],
)
def test_bad_data(data: Any, cause: str) -> None:
    with pytest.raises(InputError, match=cause):
        SLCD().fit(data)
