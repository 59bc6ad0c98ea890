"""Algebra on stacks of small square matrices, whose shape is `(..., n, n)`.

Results are float32 for float32, and otherwise float64. A matrix that a function cannot handle raises `MatrixError`, or
with `strict=False` gives NaN while the results of the others are still right.
"""

from typing import Any, Literal, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._call import call
from ._forms import as_array, real

__all__ = ["acyclicity", "causal_graph", "inverse", "log_det"]

_Array = NDArray[np.floating[Any]]
_READY = np.dtype(np.float32), np.dtype(np.float64)


def _run(
    routine: str, matrices: Any, strict: bool, threads: int | None, gradient: bool = False, s: float | None = None
) -> Any:
    stack = matrices
    if (
        type(stack) is not np.ndarray
        or stack.dtype not in _READY
        or not (stack.flags.c_contiguous and stack.flags.aligned)
    ):
        stack = as_array(matrices)
        stack = real(stack, np.float32 if stack.dtype.type is np.float32 else np.float64)
    values, results, failure = _native.batched(call(threads), routine, stack, gradient, s)
    if strict and failure is not None:
        raise failure
    if routine in ("inverse", "causal_graph"):
        return results.reshape(stack.shape)
    values = values.reshape(stack.shape[:-2])[()]
    return (values, results.reshape(stack.shape)) if gradient else values


def inverse(matrices: ArrayLike, *, strict: bool = True, threads: int | None = None) -> _Array:
    """Each A⁻¹, with partial pivoting."""
    result: _Array = _run("inverse", matrices, strict, threads)
    return result


def causal_graph(jacobians: ArrayLike, *, strict: bool = True, threads: int | None = None) -> _Array:
    """For each mixing Jacobian J, the graph I − diag(J) J⁻¹, by effect and cause."""
    result: _Array = _run("causal_graph", jacobians, strict, threads)
    return result


@overload
def log_det(
    matrices: ArrayLike, *, gradient: Literal[False] = ..., strict: bool = ..., threads: int | None = ...
) -> _Array: ...
@overload
def log_det(
    matrices: ArrayLike, *, gradient: Literal[True], strict: bool = ..., threads: int | None = ...
) -> tuple[_Array, _Array]: ...
def log_det(matrices: ArrayLike, *, gradient: bool = False, strict: bool = True, threads: int | None = None) -> Any:
    """Each ln |det A|; with `gradient`, those and each A⁻ᵀ."""
    return _run("log_det", matrices, strict, threads, gradient)


@overload
def acyclicity(
    graphs: ArrayLike,
    *,
    s: float | None = ...,
    gradient: Literal[False] = ...,
    strict: bool = ...,
    threads: int | None = ...,
) -> _Array: ...
@overload
def acyclicity(
    graphs: ArrayLike, *, s: float | None = ..., gradient: Literal[True], strict: bool = ..., threads: int | None = ...
) -> tuple[_Array, _Array]: ...
def acyclicity(
    graphs: ArrayLike,
    *,
    s: float | None = None,
    gradient: bool = False,
    strict: bool = True,
    threads: int | None = None,
) -> Any:
    """A measure of the cycles in each graph, which is 0 exactly when it has none; with `gradient`, also its gradient.

    It is tr[(I + A∘A/n)ⁿ] − n or, given `s`, −ln det(sI − A∘A) + n ln s.
    """
    return _run("acyclicity", graphs, strict, threads, gradient, s)
