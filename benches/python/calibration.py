"""Checks the bootstrap over the worlds of `worlds.py`: how many of the edges with each frequency are true.

python calibration.py --bin target/release/hindcause --seed 0 --replicates 20 [WORLD...]
"""

from __future__ import annotations

import argparse
import tempfile
from pathlib import Path

import accept
import pandas as pd
import worlds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("cases", nargs="*")
    parser.add_argument("--bin", default="target/release/hindcause")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--replicates", type=int, default=20)
    args = parser.parse_args()
    tables = []
    with tempfile.TemporaryDirectory() as folder:
        product = accept.Product(args.bin, Path(folder), args.seed)
        for number, (name, world) in enumerate(accept.chosen(worlds.WORLDS, args)):
            truth = worlds.simulate(world, args.seed + number)
            edges = pd.read_csv(product.run("cadre", truth["x"], "--bootstrap", args.replicates) / "bootstrap.csv")
            edges, real = edges[edges.cause != edges.effect], accept.true_edges(truth["graph"])
            # An unoriented link claims no direction, so it is true if either is.
            is_true = [
                (e.cause, e.effect, e.lag) in real or not e.oriented and (e.effect, e.cause, e.lag) in real
                for e in edges.itertuples()
            ]
            tables.append(pd.DataFrame({"world": name, "frequency": edges.frequency, "true": is_true}))
    table = pd.concat(tables).astype({"frequency": float, "true": float})
    bands = pd.cut(table.frequency.round(6), [0, 0.1, 0.5, 0.9, 1.01], right=False)
    print(table.groupby(bands, observed=True).true.agg(["count", "mean"]))
    print(table[table.frequency.round(6) >= 0.9].groupby("world").true.agg(["count", "mean"]))


if __name__ == "__main__":
    main()
