"""Measure a `hindcause` binary against the targets, through its command line only.

    python accept.py SUITE [CASE...] --bin target/release/hindcause [--seed 100]

Suites: worlds, published, public, slcd, forecast, step, fit-time. Naming cases runs only those.
Every fit uses default settings. A target is for the mean over a few draws, and must hold for at least
four of five fresh values of --seed, which picks the data and is passed to the binary.
Exits 1 if a row falls short. Needs numpy, scipy and pandas; the timed suites also need their peers.
"""

from __future__ import annotations

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import tables
import worlds
from scipy.optimize import linear_sum_assignment
from scipy.stats import rankdata

HERE = Path(__file__).resolve().parent
# The public data sets, which are not in this repository.
DATA = Path(os.environ.get("HINDCAUSE_DATA", "data"))
Row = tuple[str, float | np.floating, str, float]  # what was measured, its value, ">=" or "<=", the target
Edges = set[tuple[str, str, int]]

# world: (seeds, F1 of the observed graph, MCC of the drivers)
WORLD_TARGETS = {
    "dx6": (5, 0.90, 0.85), "dx8": (5, 0.95, 0.89), "dx10": (5, 0.97, 0.91), "dx20": (3, 0.98, 0.95),
    "dx50": (2, 0.99, 0.97), "dx100": (1, 0.99, 0.97), "dx200": (1, 0.99, 0.97),
    "dz2": (3, 0.98, 0.95), "dz4": (3, 0.97, 0.92), "dz8": (3, 0.90, 0.80),
    "independent": (3, 0.97, 0.91), "dense": (3, 0.97, 0.85), "order2": (3, 0.98, 0.95),
    "crowded": (3, 0.98, 0.95), "lagged": (3, 0.95, 0.92), "uniform": (3, 0.95, 0.92),
    "nonlinear": (3, 0.97, 0.94), "drift": (3, 0.97, 0.94), "short": (3, 0.95, 0.92), "empty": (3, 1.0, 0.95),
}  # fmt: skip
# set: (F1 of the graph over all lags, options); the best of PCMCI+, VARLiNGAM, DirectLiNGAM, PC and FLOP is in the comment
PUBLIC_TARGETS = {
    "finance_20": (0.80, []),  # 0.15
    "finance_40_lags": (0.85, []),  # 0.30
    "netsim_2": (0.75, []),  # 0.73
    "netsim_3": (0.70, []),  # 0.65
    "rivers": (0.30, []),  # 0.12
    "light_tunnel": (0.75, ["--independent-rows"]),  # 0.60
}
# case: (file, split, horizon, look-back or None to let it choose, MSE); ridge regression scores the figure in the comment
FORECAST_TARGETS = {
    "weather-96-96": ("weather.csv.gz", None, 96, 96, 0.152),  # 0.161
    "weather-96-192": ("weather.csv.gz", None, 192, 96, 0.200),  # 0.207
    "weather-96-336": ("weather.csv.gz", None, 336, 96, 0.255),  # 0.262
    "weather-96": ("weather.csv.gz", None, 96, None, 0.138),  # 0.140
    "weather-192": ("weather.csv.gz", None, 192, None, 0.180),  # 0.182
    "weather-336": ("weather.csv.gz", None, 336, None, 0.230),  # 0.232
    "etth1-96": ("ETTh1.csv.gz", (8640, 11520, 14400), 96, None, 0.362),  # 0.374
    "etth1-336": ("ETTh1.csv.gz", (8640, 11520, 14400), 336, None, 0.418),  # 0.422
    "ili-18-6": ("national_illness.csv", None, 6, 18, 1.200),  # 1.243
    "ili-72-24": ("national_illness.csv", None, 24, 72, 1.856),  # 2.369
}
# (observed, width): how many times faster than the fastest peer, at batch 256
STEP_TARGETS = {
    "cpu": {(6, 32): 8, (6, 128): 3, (20, 32): 8, (20, 128): 5, (84, 32): 5, (84, 128): 5},
    "cuda": {(6, 32): 4, (6, 128): 3, (20, 32): 3, (20, 128): 2, (84, 32): 2, (84, 128): 2},
}


class Product:
    def __init__(self, binary: str, scratch: Path, seed: int) -> None:
        self.binary, self.scratch, self.seed, self.seconds = binary, scratch, seed, 0.0

    def run(self, command: str, data: Path | np.ndarray, *options: object) -> Path:
        """Runs a command on a file or an array and returns its output folder."""
        home = Path(tempfile.mkdtemp(dir=self.scratch))
        if isinstance(data, np.ndarray):
            worlds.write_csv(data, home / "data.csv")
            data = home / "data.csv"
        start = time.perf_counter()
        words = [
            self.binary,
            command,
            data,
            "--out",
            home / "out",
            "--seed",
            self.seed,
            "--quiet",
            "--no-report",
            *options,
        ]
        subprocess.run([str(w) for w in words], check=True, stdout=subprocess.DEVNULL)
        self.seconds = time.perf_counter() - start
        return home / "out"


def read_edges(path: Path) -> Edges:
    """Cross edges only. An unoriented link counts in both directions."""
    found = set()
    for e in pd.read_csv(path, dtype=str).itertuples():
        assert e.oriented in ("true", "false") and np.isfinite(float(e.weight)), f"bad row in {path.name}: {e}"
        found.add((e.cause, e.effect, int(e.lag)))
        if e.oriented == "false":
            found.add((e.effect, e.cause, int(e.lag)))
    return {e for e in found if e[0] != e[1]}


def true_edges(graph: np.ndarray, names: list[str] | None = None) -> Edges:
    names = names or [f"x{i}" for i in range(graph.shape[1])]
    return {(names[j], names[i], int(lag)) for lag, i, j in np.argwhere(graph) if i != j}


def f1(found: set, truth: set) -> float:
    return 2 * len(found & truth) / (len(found) + len(truth)) if found or truth else 1.0


def rank_similarity(table: pd.DataFrame, truth: np.ndarray) -> np.ndarray:
    """Absolute Spearman correlations as [true, estimated]. A constant column scores zero."""
    filled = table.dropna()
    assert len(table) == len(truth) and len(filled) >= 0.95 * len(truth), "expected one filled row per input row"
    d = truth.shape[1]
    return np.nan_to_num(np.abs(np.corrcoef(rankdata(np.hstack([truth[filled.index], filled]), axis=0).T)[:d, d:]))


def match_drivers(path: Path, z: np.ndarray) -> tuple[float, list[str]]:
    """Spearman MCC, and the name matched to each true driver. A missing or surplus driver scores zero."""
    latents = pd.read_csv(path).filter(regex=r"^z\d+$")
    d, k = z.shape[1], latents.shape[1]
    names = [f"unmatched{i}" for i in range(d)]
    if k == 0:
        return 0.0, names
    similarity = rank_similarity(latents, z)
    true, estimated = linear_sum_assignment(-similarity)
    for i, j in zip(true, estimated):
        names[i] = latents.columns[j]
    return similarity[true, estimated].sum() / max(d, k), names


def check_worlds(product: Product, args: argparse.Namespace) -> Iterator[Row]:
    for name, (seeds, least_f1, least_mcc) in chosen(WORLD_TARGETS, args):
        scores = []
        for seed in range(args.seed, args.seed + seeds):
            truth = worlds.simulate(worlds.WORLDS[name], seed)
            out = product.run("cadre", truth["x"])
            mcc, names = match_drivers(out / "latents.csv", truth["z"])
            observed = f1(read_edges(out / "edges.csv"), true_edges(truth["graph"]))
            latent = f1(read_edges(out / "latent_edges.csv"), true_edges(truth["latent_graph"], names))
            sources = (
                rank_similarity(pd.read_csv(out / "sources.csv").filter(regex=r"^x\d+$"), truth["s"]).diagonal().mean()
            )
            scores.append((observed, mcc, latent, sources))
        observed, mcc, latent, sources = np.mean(scores, axis=0)
        yield f"{name} graph F1", observed, ">=", least_f1
        yield f"{name} driver MCC", mcc, ">=", least_mcc
        if name in ("dx20", "dx50", "independent", "order2"):
            yield f"{name} latent graph F1", latent, ">=", 0.80
        if name in ("dx50", "dx100", "dx200"):
            yield f"{name} source MCC", sources, ">=", 0.95


def check_published(product: Product, args: argparse.Namespace) -> Iterator[Row]:
    """The paper's own estimator, given the number of drivers as in the paper, against the paper's Table A8."""
    for name, (least_f1, least_mcc) in chosen({"dx6": (0.81, 0.85), "dx10": (0.64, 0.91), "dx20": (0.90, 0.95)}, args):
        scores = []
        for seed in range(args.seed, args.seed + 2):
            truth = worlds.simulate(worlds.WORLDS[name], seed)
            out = product.run("cadre", truth["x"], "--estimator", "paper", "--latents", truth["z"].shape[1])
            scores.append(
                (
                    f1(read_edges(out / "edges.csv"), true_edges(truth["graph"])),
                    match_drivers(out / "latents.csv", truth["z"])[0],
                )
            )
        yield f"paper estimator {name} graph F1", np.mean(scores, axis=0)[0], ">=", least_f1
        yield f"paper estimator {name} driver MCC", np.mean(scores, axis=0)[1], ">=", least_mcc


def check_public(product: Product, args: argparse.Namespace) -> Iterator[Row]:
    for name, (least, options) in chosen(PUBLIC_TARGETS, args):
        out = product.run("cadre", DATA / f"graphs/{name}.csv.gz", *options)
        truth = pd.read_csv(DATA / f"graphs/{name}.truth.csv", dtype=str)
        found = {e[:2] for e in read_edges(out / "edges.csv")}
        yield f"{name} F1", f1(found, set(zip(truth.cause, truth.effect))), ">=", least


def class_f1(found: Edges, links: np.ndarray) -> float:
    """F1 after merging each single-parent column with its parent, since the two are interchangeable."""
    leader = {f"x{i}": f"x{row.argmax() if row.sum() == 1 else i}" for i, row in enumerate(links)}

    def merged(edges: Edges) -> set:
        between = {(leader[a], leader[b]) for a, b, _ in edges if leader[a] != leader[b]}
        return between | {column for a, b, _ in edges if leader[a] == leader[b] for column in (a, b)}

    return f1(merged(found), merged(true_edges(links[None])))


def check_slcd(product: Product, args: argparse.Namespace) -> Iterator[Row]:
    def score(make: Callable[[int], tuple], seeds: int, *options: str) -> float:
        drawn = (make(args.seed + k) for k in range(seeds))
        return float(
            np.mean([class_f1(read_edges(product.run("slcd", x, *options) / "edges.csv"), links) for x, links in drawn])
        )

    for solver, sizes in chosen(
        {"exchange": [(20, 50), (50, 200), (200, 50), (1000, 1000)], "smoothed-rank": [(50, 200), (200, 1000)]}, args
    ):
        for number in tables.PAPER:
            yield (
                f"{solver} paper dataset {number}",
                score(lambda s: tables.paper_table(number, s), 10, "--solver", solver),
                ">=",
                0.95,
            )
        for n, m in sizes:
            for noise, blur in [(0, 0), (0.3, 0), (0, 0.1)]:
                value = score(
                    lambda s: tables.sparse_table(n, m, s, noise, blur), {20: 60, 50: 9}.get(n, 3), "--solver", solver
                )
                yield (
                    f"{solver} n={n} m={m} noise={noise} blur={blur}",
                    value,
                    ">=",
                    0.98 if solver == "exchange" and n > 20 else 0.95,
                )
        x = pd.DataFrame(tables.paper_table(4, args.seed)[0]).add_prefix("x")
        edges = pd.read_csv(product.run("slcd", x.to_numpy(), "--solver", solver) / "edges.csv")
        errors = [
            (x[effect] - x[rows.cause] @ rows.weight.to_numpy()).std() / x[effect].std()
            for effect, rows in edges.groupby("effect")
        ]
        yield f"{solver} weights rebuild exact columns, error in ppm", 1e6 * max(errors, default=1), "<=", 10
    outs = [product.run("slcd", tables.deep_table(20, 200, args.seed + k)[0]) for k in range(20)]
    flagged = [json.loads((out / "summary.json").read_text())["verdict"] == "misfit" for out in outs]
    yield "deep graphs called misfit", float(np.mean(flagged)), ">=", 0.95


def backtest_mse(product: Product, path: Path, split: tuple | None, horizon: int, lookback: int | None) -> float:
    """Scores every test window, in deviations of the training rows."""
    x = pd.read_csv(path).iloc[:, 1:].to_numpy(float)
    a, b, c = split or (int(0.7 * len(x)), len(x) - int(0.2 * len(x)), len(x))
    options = [
        "--horizon",
        horizon,
        "--split",
        f"{a},{b},{c}",
        "--missing",
        "none",
        *(["--lookback", lookback] if lookback else []),
    ]
    file = product.run("backtest", path, *options) / "predictions.npy"
    predicted = np.load(file)
    file.unlink()
    actual = np.lib.stride_tricks.sliding_window_view(x[b:c], horizon, axis=0).transpose(0, 2, 1)
    assert predicted.shape == actual.shape, f"predictions are {predicted.shape}, not {actual.shape}"
    return float((((predicted - actual) / x[:a].std(0)) ** 2).mean())


def check_forecast(product: Product, args: argparse.Namespace) -> Iterator[Row]:
    for name, (file, split, horizon, lookback, most) in chosen(FORECAST_TARGETS, args):
        yield f"{name} MSE", backtest_mse(product, DATA / "forecast" / file, split, horizon, lookback), "<=", most


def check_step(product: Product, args: argparse.Namespace) -> Iterator[Row]:
    def ms(*words: object) -> float:
        printed = subprocess.run([str(w) for w in words], check=True, stdout=subprocess.PIPE).stdout
        return json.loads(printed.splitlines()[-1])["ms_per_step"]

    peers = ["jax", "torch-compile", "torch-graph" if args.device == "cuda" else "torch"]
    cases = {f"{d}x{w}": (d, w, ratio) for (d, w), ratio in STEP_TARGETS[args.device].items()}
    for name, (observed, width, ratio) in chosen(cases, args):
        shape = ["--observed", observed, "--latent", 3, "--width", width, "--batch", 256, "--device", args.device]
        times = {}
        for peer in peers:
            try:
                times[peer] = ms(sys.executable, HERE / "peer_step.py", "time", "--peer", peer, *shape)
            except subprocess.CalledProcessError:
                if args.device == "cpu":
                    raise
                print(f"peer {peer} failed on {name} and is left out", flush=True)
        best = min(times, key=times.__getitem__)
        yield (
            f"step {name} against {best} ({times[best]:.2f} ms)",
            times[best] / ms(product.binary, "bench", "step", *shape),
            ">=",
            ratio,
        )


def check_fit_time(product: Product, args: argparse.Namespace) -> Iterator[Row]:
    """Our whole process, file reading included, against only the peer's fitting call."""
    import flopsearch
    import lingam

    def varlingam(x: np.ndarray) -> None:
        lingam.VARLiNGAM(lags=1, criterion=None).fit(x)

    def flop(x: np.ndarray) -> None:
        flopsearch.flop(x, 2.0, restarts=0)

    cases = {
        "dx20": ("cadre", worlds.simulate(worlds.WORLDS["dx20"], args.seed)["x"], varlingam, 3),
        "dx50": ("cadre", worlds.simulate(worlds.WORLDS["dx50"], args.seed)["x"], varlingam, 5),
        "n200": ("slcd", tables.sparse_table(200, 1000, args.seed, noise=0.1)[0], flop, 3),
    }
    for name, (command, x, peer, ratio) in chosen(cases, args):
        ratios = []
        for _ in range(5 if command == "slcd" else 1):
            product.run(command, x)
            start = time.perf_counter()
            peer(worlds.standardised(x))
            ratios.append((time.perf_counter() - start) / product.seconds)
        yield f"{command} {name} against {peer.__name__}", float(np.median(ratios)), ">=", ratio


def chosen(cases: dict, args: argparse.Namespace) -> list:
    return [(name, cases[name]) for name in args.cases or cases]


def report(rows: Iterator[Row]) -> int:
    short, count = [], 0
    for what, value, sense, target in rows:
        holds = value >= target if sense == ">=" else value <= target
        print(f"{'ok   ' if holds else 'SHORT'} {what:<52} {value:8.3f} {sense} {target}", flush=True)
        count += 1
        if not holds:
            short.append(f"{what} {value:.3f}")
    print(f"{count - len(short)} of {count} hold" + (": short are " + "; ".join(short) if short else ""))
    return int(bool(short) or count == 0)


SUITES = {
    "worlds": check_worlds, "published": check_published, "public": check_public, "slcd": check_slcd,
    "forecast": check_forecast, "step": check_step, "fit-time": check_fit_time,
}  # fmt: skip

if __name__ == "__main__":
    # A pinned OpenBLAS core type would slow the peers, and it is read when NumPy loads.
    unpinned = {k: v for k, v in os.environ.items() if not k.startswith("OPENBLAS_")}
    if len(unpinned) < len(os.environ):
        os.execve(sys.executable, [sys.executable, *sys.argv], unpinned)
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("suite", choices=SUITES)
    parser.add_argument("cases", nargs="*")
    parser.add_argument("--bin", default="target/release/hindcause")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu", help="for the step suite")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        sys.exit(report(SUITES[arguments.suite](Product(arguments.bin, Path(folder), arguments.seed), arguments)))
