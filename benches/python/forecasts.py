"""Backtests on public data: the test MSE of each method, the intervals' coverage, and the time and memory of the run.

python forecasts.py --data DIR [CASE...] [--options='--learned own']    # DIR holds the files that are named below
"""

from __future__ import annotations

import argparse
import json
import tempfile
from pathlib import Path

import accept
from measure import measured

ETT = "--missing none --split 8640,11520,14400"
PACIFIC = "--lat -15:15 --lon 160:270 --coarsen 2 --anomalies"
# Published scores take the weather's -9999 at face value.
CASES = {
    **{f"weather-96-{h}": f"weather.csv.gz --missing none --lookback 96 --horizon {h}" for h in (96, 192, 336)},
    **{f"weather-{h}": f"weather.csv.gz --missing none --horizon {h}" for h in (96, 192, 336)},
    **{f"etth1-{h}": f"ETTh1.csv.gz {ETT} --horizon {h}" for h in (96, 336)},
    **{f"ili-{n}-{h}": f"national_illness.csv --lookback {n} --horizon {h}" for n, h in ((18, 6), (72, 24))},
    **{f"hadisst-{h}": f"HadISST_sst_5x5.nc {PACIFIC} --horizon {h}" for h in (3, 6, 12)},
    **{f"kaplan-{h}": f"kaplan_sst_anom.csv.gz --horizon {h}" for h in (3, 6, 12)},
}
METHODS = ["model", "linear_path", "ridge", "persistence", "climatology"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("cases", nargs="*")
    parser.add_argument("--bin", default="target/release/hindcause")
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--seed", default="0")
    parser.add_argument("--options", default="")
    args = parser.parse_args()
    for name, case in accept.chosen(CASES, args):
        file, *options = f"{case} {args.options} --seed {args.seed}".split()
        with tempfile.TemporaryDirectory() as out:
            cost = measured([args.bin, "backtest", next(args.data.rglob(file)), *options, "--out", out, "--quiet"])
            scores = json.loads(Path(out, "summary.json").read_text())["scores"]
        errors = "  ".join(f"{method} {scores[method]['mse']:.4f}" for method in METHODS)
        print(f"{name:<15}{errors}  coverage {scores['coverage']:.3f}  {cost}", flush=True)


if __name__ == "__main__":
    main()
