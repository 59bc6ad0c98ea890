"""The batched algebra, against NumPy."""

import pickle

import numpy as np
import pytest
from hindcause import InputError, MatrixError, linalg


@pytest.mark.parametrize("shape", [(3, 3), (2, 5, 4, 4), (40, 60, 60), (0, 2, 2)])
@pytest.mark.parametrize("kind", ["f4", ">f4", "f8"])
def test_against_numpy(shape: tuple[int, ...], kind: str) -> None:
    n = shape[-1]
    stack = (np.random.default_rng(0).normal(size=shape) / n + 2 * np.eye(n)).astype(kind).swapaxes(-1, -2)
    exact, tolerance = np.linalg.inv(stack.astype(float)), 200 * np.finfo(kind).eps
    assert linalg.inverse(stack).dtype == kind.lstrip(">")
    np.testing.assert_allclose(linalg.inverse(stack, threads=2), exact, atol=tolerance)
    values, gradients = linalg.log_det(stack, gradient=True)
    np.testing.assert_allclose(values, np.linalg.slogdet(stack.astype(float))[1], rtol=tolerance)
    np.testing.assert_allclose(gradients, exact.swapaxes(-1, -2), atol=tolerance)
    expected = np.eye(n) - np.diagonal(stack, axis1=-2, axis2=-1)[..., None] * exact
    np.testing.assert_allclose(linalg.causal_graph(stack), expected, atol=tolerance)


def test_acyclicity() -> None:
    chain, cycle = [[0, 0], [2, 0]], [[0, 0.5], [1, 0]]
    np.testing.assert_allclose(linalg.acyclicity([chain, cycle]), [0, 0.125])
    value, gradient = linalg.acyclicity(cycle, s=1, gradient=True)
    assert value == pytest.approx(-np.log(0.75))
    np.testing.assert_allclose(gradient, np.array([[0, 1], [0.5, 0]]) / 0.75)


def test_failures() -> None:
    stack = [np.eye(2), np.ones((2, 2))]
    with pytest.raises(MatrixError, match="^1 of the matrices are singular") as raised:
        linalg.inverse(stack)
    assert pickle.loads(pickle.dumps(raised.value)).positions == [1]
    np.testing.assert_array_equal(linalg.log_det(stack, strict=False), [0, np.nan])
    with pytest.raises(InputError, match="square"):
        linalg.inverse(np.ones((4, 1)))
