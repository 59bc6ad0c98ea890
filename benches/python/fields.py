"""Gridded worlds of growing size: how time and memory grow with the cells, and whether accuracy holds.

python fields.py --bin target/release/hindcause --steps 500 200 2000    # one line for each number of cells
"""

from __future__ import annotations

import argparse
import tempfile
from pathlib import Path

import accept
import numpy as np
from measure import measured
from worlds import World, drivers, standardised


def simulate(cells: int, steps: int, seed: int) -> tuple[np.ndarray, np.ndarray, list[str], accept.Edges]:
    """The field, its three drivers, its column names, and its edges as cause, effect and lag.

    Each cell has its own past and two neighbours as parents, each at lag 0 or 1, in a random causal order.
    """
    rng = np.random.default_rng(seed)
    rows = round((cells / 2) ** 0.5)
    row, column = np.divmod(np.arange(rows * (cells // rows)), cells // rows)
    names = [f"lat{0.25 * a - 20:g}_lon{0.25 * b + 150:g}" for a, b in zip(row, column, strict=True)]
    z = drivers(World(steps=steps), rng)[0]
    waves = rng.uniform(-6, 6, (2, 2, 3)) / rows
    means, scales = (np.sin(np.outer(row, a) + np.outer(column, b) + rng.uniform(0, 6, 3)) for a, b in waves)
    x = 0.6 * z @ means.T + 0.5 * np.exp(np.tanh(z @ scales.T)) * rng.standard_normal((steps, len(row)))
    done, edges = np.zeros(len(row), bool), set()
    for cell in rng.permutation(len(row)):
        near = np.flatnonzero(done & (abs(row - row[cell]) <= 1) & (abs(column - column[cell]) <= 1))
        for cause in rng.permutation(near)[:2]:
            lag = int(rng.integers(2))
            x[lag:, cell] += rng.uniform(0.4, 0.8) * rng.choice([-1, 1]) * x[: steps - lag, cause]
            edges.add((names[cause], names[cell], lag))
        memory = 0.4 ** np.arange(20)
        x[:, cell], done[cell] = standardised(np.convolve(x[:, cell], memory)[:steps]), True
    return x, z, names, edges


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("cells", nargs="+", type=int)
    parser.add_argument("--bin", default="target/release/hindcause")
    parser.add_argument("--steps", type=int, default=500)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    for cells in args.cells:
        x, z, names, truth = simulate(cells, args.steps, args.seed)
        with tempfile.TemporaryDirectory() as folder:
            data, out = Path(folder, "field.csv"), Path(folder, "out")
            np.savetxt(data, x, "%.6f", ",", header=",".join(names), comments="")
            cost = measured([args.bin, "cadre", data, "--out", out, "--quiet"])
            f1 = accept.f1(accept.read_edges(out / "edges.csv"), truth)
            mcc = accept.match_drivers(out / "latents.csv", z)[0]
        print(f"{len(names)} cells: {cost}, F1 {f1:.3f}, MCC {mcc:.3f}", flush=True)


if __name__ == "__main__":
    main()
