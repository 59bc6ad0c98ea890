"""Fields of growing size: how time and memory grow with the cells, and whether accuracy holds.

python fields.py --bin target/release/hindcause --steps 600 1000 4000    # one line for each number of cells
"""

from __future__ import annotations

import argparse
import tempfile
from pathlib import Path

import numpy as np
import oceans
import trust
from measure import measured

SPACING = 0.25  # degrees


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("cells", nargs="+", type=int)
    parser.add_argument("--bin", default="target/release/hindcause")
    parser.add_argument("--steps", type=int, default=600)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    for cells in args.cells:
        rows = round((cells / 2) ** 0.5)
        shape = rows, cells // rows
        with tempfile.TemporaryDirectory() as folder:
            data, out = Path(folder, "field.nc"), Path(folder, "out")
            oceans.write(oceans.basin(args.seed, shape, args.steps), shape, data, SPACING)
            cost = measured([args.bin, "cadre", data, "--out", out, "--quiet"])
            ends = [(trust.place(cause), trust.place(effect)) for cause, effect in trust.pairs(trust.arrows(out))]
            moves = trust.transport(out)
        assert moves is not None, "the fit wrote no transport"
        # The basin drifts due east, at the same speed everywhere.
        cosine = trust.cosine(moves[["east", "north"]].to_numpy(), np.tile([1, 0], (len(moves), 1)))
        right = sum(to[1] > start[1] for start, to in ends)
        recall = right / (len(moves) - rows)
        print(
            f"{len(moves)} cells: {cost}, cosine {cosine:.3f}, "
            f"precision {right / max(len(ends), 1):.3f}, recall {recall:.3f}",
            flush=True,
        )


if __name__ == "__main__":
    main()
