"""The batched inverse of the Python package beside PyTorch's and JAX's, each on all cores.

python inverse.py [N...]    # 256 float32 matrices of each size, all of which need pivoting
"""

from __future__ import annotations

import functools
import sys
import timeit
from collections.abc import Callable

import hindcause
import jax
import numpy as np
import torch

COUNT = 256
SIZES = [2, 3, 6, 10, 17, 20, 28, 29, 33, 48, 57, 64, 84, 100, 113, 128]


def microseconds(call: Callable[[], object]) -> float:
    """For one matrix, in the best of several rounds of about 20 ms."""
    call()
    number = max(1, int(0.02 / timeit.timeit(call, number=1)))
    return 1e6 * min(timeit.repeat(call, number=number, repeat=9)) / number / COUNT


def compare(n: int) -> str:
    rng = np.random.default_rng(n)
    orders = np.stack([rng.permutation(np.eye(n)) for _ in range(COUNT)])
    matrices = (orders + 0.1 * rng.standard_normal(orders.shape) / n**0.5).astype(np.float32)
    assert np.allclose(hindcause.linalg.inverse(matrices), np.linalg.inv(matrices), atol=1e-4)
    # The peers get their own arrays, and PyTorch its call that checks nothing.
    compiled, on_jax = jax.jit(jax.numpy.linalg.inv), jax.numpy.asarray(matrices)
    ours = microseconds(functools.partial(hindcause.linalg.inverse, matrices))
    by_torch = microseconds(functools.partial(torch.linalg.inv_ex, torch.from_numpy(matrices)))
    by_jax = microseconds(lambda: compiled(on_jax).block_until_ready())
    return f"{n:>4}{ours:>10.3f}{by_torch:>10.3f}{by_jax:>10.3f}{min(by_torch, by_jax) / ours:>15.1f}"


if __name__ == "__main__":
    print(f"{'n':>4}{'ours, µs':>10}{'PyTorch':>10}{'JAX':>10}{'times as fast':>15}")
    for size in [int(word) for word in sys.argv[1:]] or SIZES:
        print(compare(size), flush=True)
