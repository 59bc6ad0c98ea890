"""Times `smoothed-rank` beside the same objective and annealing in NumPy with SciPy's L-BFGS, each from one start.

    python slcd_peer.py

The peer takes the smoothed rank's gradient from an SVD or from an eigendecomposition, whichever is faster. Only its
descent is timed. Our time is criterion's, and also covers fitting the rows, the exchanges and the verdict.
"""

from __future__ import annotations

import json
import subprocess
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from scipy.optimize import minimize

ROOT = Path(__file__).resolve().parents[2]
STAGES = [(1.0, 3.0), (0.7, 10.0), (0.5, 30.0), (0.3, 100.0)]
Rank = Callable[[np.ndarray, np.ndarray, float], tuple[float, np.ndarray]]


def rank_by_svd(d: np.ndarray, gram: np.ndarray, sharpness: float) -> tuple[float, np.ndarray]:
    u, s, vt = np.linalg.svd(d)
    near_zero = np.exp(-sharpness * s * s)
    return (1 - near_zero).sum(), (u * (2 * sharpness * s * near_zero)) @ vt


def rank_by_eigh(d: np.ndarray, gram: np.ndarray, sharpness: float) -> tuple[float, np.ndarray]:
    squares, u = np.linalg.eigh(gram)
    near_zero = np.exp(-sharpness * squares)
    return (1 - near_zero).sum(), (u * (2 * sharpness * near_zero)) @ (u.T @ d)


def descend(c: np.ndarray, rank: Rank) -> np.ndarray:
    n, eye = len(c), np.eye(len(c))

    def objective(flat: np.ndarray, sharpness: float, mu: float) -> tuple[float, np.ndarray]:
        d = flat.reshape(n, n)
        gram, diagonal, size = d @ d.T, d.diagonal(), np.sqrt(d * d + 1e-4)
        value, gradient = rank(d, gram, sharpness)
        near_zero, left, excess = np.exp(-sharpness * diagonal**2), (eye - d) @ c, gram - c
        value += (1 - near_zero).sum() + size.sum() + mu / 2 * (np.vdot(left, eye - d) + np.vdot(excess, excess) / 2)
        gradient += d / size + mu * (excess @ d - left)
        gradient.flat[:: n + 1] += 2 * sharpness * diagonal * near_zero
        return value, gradient.ravel()

    flat = eye.ravel()
    for sigma, mu in STAGES:
        options = {"maxiter": 100, "maxcor": 6}
        flat = minimize(objective, flat, args=(sigma**-2, mu), jac=True, method="L-BFGS-B", options=options).x
    return flat.reshape(n, n)


def seconds(work: Callable[[], object], repeats: int) -> float:
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return float(np.median(times))


if __name__ == "__main__":
    for n, repeats in [(7, 15), (200, 3)]:
        command = ["cargo", "bench", "--quiet", "--bench", "slcd", "--", f"smoothed_rank/{n}$"]
        subprocess.run(command, cwd=ROOT, check=True, stdout=subprocess.DEVNULL)
        estimates = json.loads((ROOT / f"target/criterion/slcd/smoothed_rank/{n}/new/estimates.json").read_text())
        ours = estimates["median"]["point_estimate"] / 1e9
        c = np.corrcoef(np.fromfile(ROOT / f"target/tmp/slcd-{n}.f64").reshape(-1, n).T)
        peer = min(seconds(lambda: descend(c, rank), repeats) for rank in (rank_by_svd, rank_by_eigh))
        print(f"n={n}: ours {1e3 * ours:.2f} ms, peer {1e3 * peer:.1f} ms, {peer / ours:.1f} times as fast")
