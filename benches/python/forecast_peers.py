"""Our backtests beside AutoETS and a linear inverse model, on the same windows, in deviations of the training rows.

python forecast_peers.py --data DIR [CASE...]    # needs statsforecast

Each peer is fitted to the training and validation rows, as our model is. AutoETS chooses its form there, and is then run
up to each origin. The linear inverse model takes the number of patterns that does best on the test, which favours it.
"""

from __future__ import annotations

import argparse
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

import accept
import numpy as np
import pandas as pd
from numpy.typing import NDArray
from statsforecast.models import AutoETS

Array = NDArray[np.float64]
Origins = NDArray[np.int64]
Peer = Callable[[Array, int, Origins, int], list[Array]]
MOST_ORIGINS = 120


def auto_ets(season: int) -> Peer:
    def forecasts(x: Array, fitted: int, origins: Origins, horizon: int) -> list[Array]:
        models = [AutoETS(season_length=season).fit(column[:fitted]) for column in x.T]
        ahead = [[model.forward(x[:at, k], horizon)["mean"] for k, model in enumerate(models)] for at in origins]
        return [np.array(ahead).transpose(0, 2, 1)]

    return forecasts


def linear_inverse_model(x: Array, fitted: int, origins: Origins, horizon: int) -> list[Array]:
    mean = x[:fitted].mean(0)
    all_patterns = np.linalg.svd(x[:fitted] - mean, full_matrices=False)[2]

    def with_patterns(patterns: Array) -> Array:
        state = (x - mean) @ patterns.T
        step = np.linalg.lstsq(state[: fitted - 1], state[1:fitted], rcond=None)[0]
        ahead = [state[origins - 1] @ np.linalg.matrix_power(step, lead + 1) for lead in range(horizon)]
        return np.asarray(np.stack(ahead, 1) @ patterns + mean)

    return [with_patterns(all_patterns[:count]) for count in (5, 10, 15, 20, 30)]


# case: file, split, horizon, and the peer with its name
CASES: dict[str, tuple[str, tuple[int, int, int] | None, int, str, Peer]] = {
    "etth1-96": ("ETTh1.csv.gz", (8640, 11520, 14400), 96, "AutoETS", auto_ets(24)),
    **{f"ili-{h}": ("national_illness.csv", None, h, "AutoETS", auto_ets(52)) for h in (6, 24)},
    **{f"kaplan-{h}": ("kaplan_sst_anom.csv.gz", None, h, "LIM", linear_inverse_model) for h in (3, 6, 12)},
}


def ours(binary: str, split: tuple[int, int, int], horizon: int, table: pd.DataFrame) -> Array:
    with tempfile.TemporaryDirectory() as folder:
        table.to_csv(Path(folder, "data.csv"))
        options = f"--horizon {horizon} --split {','.join(map(str, split))} --missing none --no-report --quiet"
        command = [binary, "backtest", "data.csv", "--out", "out", *options.split()]
        subprocess.run(command, check=True, cwd=folder, stdout=subprocess.DEVNULL)
        return np.load(Path(folder, "out/predictions.npy")).astype(np.float64)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("cases", nargs="*")
    parser.add_argument("--bin", type=Path, default=Path("target/release/hindcause"))
    parser.add_argument("--data", type=Path, required=True)
    args = parser.parse_args()
    for name, (file, split, horizon, peer_name, peer) in accept.chosen(CASES, args):
        table = pd.read_csv(next(args.data.rglob(file)), index_col=0).dropna(axis=1)
        x = table.to_numpy(float)
        a, b, c = split or (int(0.7 * len(x)), len(x) - int(0.2 * len(x)), len(x))
        count = MOST_ORIGINS if peer_name == "AutoETS" else c - horizon - b + 1
        origins = np.unique(np.linspace(b, c - horizon, count).round().astype(np.int64))
        actual = np.stack([x[at : at + horizon] for at in origins])
        own = ours(str(args.bin.resolve()), (a, b, c), horizon, table)[origins - b]
        errors = [(((ahead - actual) / x[:a].std(0)) ** 2).mean() for ahead in [own, *peer(x, b, origins, horizon)]]
        print(f"{name:<12}ours {errors[0]:.3f}  {peer_name} {min(errors[1:]):.3f}  {len(origins)} windows", flush=True)


if __name__ == "__main__":
    main()
