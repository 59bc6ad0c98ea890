"""Measure the answers of a `hindcause` binary against simulators that know them.

    python effects.py SUITE [CASE...] --bin target/release/hindcause [--seed 100]

Suites: peers, what-if, attribution, compare, time. It prints and exits as accept.py does. `trust.py effects` has the
targets for responses, and `peers` scores two other methods on its worlds, for which it needs tigramite.
"""

from __future__ import annotations

import argparse
import json
import resource
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import oceans
import pandas as pd
import systems
from accept import Product, Row, chosen, report
from trust import responses

BURN_IN = 200
STEPS = 8
# case: whether the edges saturate, and the number of hidden drivers
WORLDS = {"linear": (False, 0), "nonlinear": (True, 0), "driven": (False, 2)}


@dataclass
class World:
    """Ten variables with 15 edges at lags 0 to 3, and all the noise of one record."""

    graph: np.ndarray
    shocks: np.ndarray
    saturates: bool

    @classmethod
    def draw(cls, rng: np.random.Generator, rows: int, saturates: bool = False, drivers: int = 0) -> World:
        shocks = rng.standard_normal((BURN_IN + rows, 10))
        if drivers:
            shocks += systems.red(rng.standard_normal((len(shocks), drivers)), 0.9) @ rng.normal(0, 0.3, (drivers, 10))
        return cls(systems.stable_graph(rng, 10, 3, 0.3, 0.8), shocks, saturates)

    def run(self, held: np.ndarray | None = None, added: np.ndarray | None = None) -> np.ndarray:
        """`held` has values that replace the equations, or NaN, and `added` has further shocks."""
        x, own = np.zeros_like(self.shocks), np.diag(self.graph[1])
        passed, across = np.zeros_like(x), self.graph * (1 - np.eye(10))
        for t in range(3, len(x)):
            row = t - BURN_IN
            x[t] = own * x[t - 1] + np.einsum("lij,lj->i", across[1:], passed[t - 3 : t][::-1]) + self.shocks[t]
            x[t] += added[row] if added is not None and row >= 0 else 0
            for i in range(10):  # Same-step edges run from lower numbers to higher ones.
                x[t, i] += across[0, i] @ passed[t]
                if held is not None and row >= 0 and not np.isnan(held[row, i]):
                    x[t, i] = held[row, i]
                passed[t, i] = 2 * np.tanh(x[t, i]) + 0.3 * x[t, i] if self.saturates else x[t, i]
        return x[BURN_IN:]

    def strongest_cause(self) -> int:
        return int(((responses(self.graph, STEPS) * (1 - np.eye(10))) ** 2).sum((0, 1)).argmax())


def ask(product: Product, command: str, *words: object) -> Path:
    out = product.scratch / "answer"
    line = [product.binary, command, *words, "--out", out, "--overwrite", "--seed", product.seed]
    subprocess.run([str(word) for word in line], check=True, capture_output=True)
    return out


def fitted(product: Product, x: np.ndarray) -> tuple[Path, Path]:
    """The model and its data."""
    model = product.run("cadre", x)
    return model, model.parent / "data.csv"


def check_what_if(product: Product, args: argparse.Namespace) -> Iterator[Row]:
    """The strongest cause is set to its mean for 50 of 1,000 steps. The differences of all other variables count."""
    for name, kind in chosen(WORLDS, args):
        scores, covered = [], []
        for seed in range(args.seed, args.seed + 10):
            world = World.draw(np.random.default_rng(seed), 1000, *kind)
            x, cause, held = world.run(), world.strongest_cause(), np.full((1000, 10), np.nan)
            held[500:550, cause] = x[:, cause].mean()
            question = ["--cause", f"x{cause}", "--during", "500:549", "--to", held[500, cause], "--no-report"]
            table = pd.read_csv(ask(product, "what-if", *fitted(product, x), *question) / "what_if.csv")
            table = table[table.variable != f"x{cause}"]
            column = table.variable.str[1:].astype(int)
            truth, sd = (world.run(held) - x)[table.time, column], x.std(0)[column]
            scores.append(np.corrcoef(table.difference / sd, truth / sd)[0, 1])
            covered += list(((table.low <= truth) & (truth <= table.high))[np.abs(truth) > 0.01 * sd])
        yield f"{name}: correlation with the simulator's replay", np.mean(scores), ">=", 0.95
        yield f"{name}: 90% intervals cover", np.mean(covered), ">=", 0.8


def check_attribution(product: Product, args: argparse.Namespace) -> Iterator[Row]:
    """One shock of 8 deviations is planted. The departure is that of the other variable that it moves most."""
    for name, kind in chosen(WORLDS, args):
        named = []
        for seed in range(args.seed, args.seed + 20):
            world = World.draw(np.random.default_rng(seed), 1000, *kind)
            source, added = world.strongest_cause(), np.zeros((1000, 10))
            added[600, source] = 8
            x = world.run(added=added)
            moved = np.abs(x - world.run()) / x.std(0) * (np.arange(10) != source)
            step, target = np.unravel_index(moved.argmax(), moved.shape)
            question = ["--variable", f"x{target}", "--at", step, "--no-report"]
            parts = pd.read_csv(ask(product, "attribute", *fitted(product, x), *question) / "attribution.csv")
            named.append(parts.name[0] == f"x{source}")
        yield f"{name}: the planted shock is the main cause", np.mean(named), ">=", 0.9


def compared(product: Product, first: World, second: World) -> tuple[float, pd.DataFrame]:
    """The overall p-value, and the edges that are said to have changed."""
    files = [product.scratch / name for name in ("first.csv", "second.csv")]
    for world, file in zip((first, second), files):
        pd.DataFrame(world.run()).add_prefix("x").to_csv(file, index=False)
    out = ask(product, "compare", files[0], "--with", files[1], "--no-report")
    summary = json.loads((out / "summary.json").read_text())
    return summary["comparison"]["p_value"], pd.read_csv(out / "differences.csv").query("changed")


def check_compare(product: Product, args: argparse.Namespace) -> Iterator[Row]:
    """Pairs of 500 rows each. An edge changes by 0.3 towards zero, or away from it where the system stays stable."""
    for name, pairs in chosen(
        {"unchanged": 200, "changed": 100, "unchanged-nonlinear": 60, "unchanged-driven": 60}, args
    ):
        alarms, found, false = [], [], []
        for seed in range(args.seed, args.seed + pairs):
            rng = np.random.default_rng(seed)
            both = World.draw(rng, 1000 + BURN_IN, *WORLDS.get(name.removeprefix("unchanged-"), ()))
            first, second = (World(both.graph.copy(), shocks, both.saturates) for shocks in np.split(both.shocks, 2))
            lag, effect, cause = rng.permutation(np.argwhere(both.graph * (1 - np.eye(10))))[0]
            if name == "changed":
                second.graph[lag, effect, cause] += rng.choice([-0.3, 0.3])
                if np.abs(responses(second.graph, 200)[-1]).max() > 0.1:
                    second.graph[lag, effect, cause] = (
                        2 * both.graph[lag, effect, cause] - second.graph[lag, effect, cause]
                    )
            p_value, edges = compared(product, first, second)
            is_it = (edges.cause == f"x{cause}") & (edges.effect == f"x{effect}")
            is_it |= (edges.cause == f"x{effect}") & (edges.effect == f"x{cause}") & ~edges.oriented
            is_it &= edges.lag == lag
            alarms.append(p_value <= 0.05 or len(edges) > 0)
            found.append(is_it.any())
            false.append((~is_it).sum() / max(len(edges), 1))
        if name == "changed":
            yield "changed: the edge is named", np.mean(found), ">=", 0.8
            yield "changed: false discovery rate", np.mean(false), "<=", 0.1
        else:
            yield f"{name}: false alarms in {pairs} pairs", np.mean(alarms), "<=", 0.07 if pairs >= 200 else 0.1


def check_time(product: Product, args: argparse.Namespace) -> Iterator[Row]:
    """Processor time of the whole command, over all threads and with its report."""

    def seconds(*words: object) -> float:
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        ask(product, "effect", *words, "--steps", 12)
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before

    for name, most in chosen({"table": 1, "map": 10}, args):
        if name == "table":
            x, _ = systems.network(np.random.default_rng(args.seed), 2000, 20, memory=0.8, drivers=2)
            model, data = fitted(product, x)
            cause = "x0"
        else:
            ocean = oceans.Ocean(shape=(50, 100), steps=372)
            data = oceans.write(oceans.gyre(ocean, args.seed)[0], ocean.shape, product.scratch / "field.nc")
            model = product.run("cadre", data, "--latents", 2)
            cause = pd.read_csv(model / "sources.csv", nrows=0).columns[2550]
        for kind, own in [("a variable", cause), ("a driver", "z0")]:
            yield f"{name}: seconds for the effect of {kind}", seconds(model, data, "--cause", own), "<=", most


def autoregression(x: np.ndarray, cause: int, rng: np.random.Generator) -> np.ndarray:
    """A full one of order 3, with Cholesky's shocks in the order of the columns, and 200 draws of its weights."""
    rows, d = x.shape
    past = np.hstack([x[3 - lag : rows - lag] for lag in (1, 2, 3)])
    weights = np.linalg.lstsq(past, x[3:], rcond=None)[0]
    noise, spread = x[3:] - past @ weights, np.linalg.cholesky(np.linalg.inv(past.T @ past))

    def response(weights: np.ndarray, noise: np.ndarray) -> np.ndarray:
        impact = np.linalg.cholesky(np.cov(noise.T))[:, cause]
        graph = np.concatenate([np.zeros((1, d, d)), weights.T.reshape(d, 3, d).transpose(1, 0, 2)])
        return responses(graph, STEPS) @ impact / impact[cause]

    root = np.linalg.cholesky(np.cov(noise.T))
    draws = [
        response(weights + spread @ rng.standard_normal(weights.shape) @ root.T, rng.choice(noise, len(noise)))
        for _ in range(200)
    ]
    return np.array([response(weights, noise), *np.quantile(draws, [0.05, 0.95], axis=0)])


def mediation(x: np.ndarray, cause: int, rng: np.random.Generator) -> np.ndarray:
    """tigramite's linear mediation on the arrows that PCMCI+ finds at the 1% level, with 100 bootstrap samples."""
    from tigramite.data_processing import DataFrame
    from tigramite.independence_tests.parcorr import ParCorr
    from tigramite.models import LinearMediation
    from tigramite.pcmci import PCMCI

    data, d = DataFrame(x), x.shape[1]
    graph = PCMCI(data, ParCorr()).run_pcmciplus(tau_max=3, pc_alpha=0.01)["graph"]
    parents = {j: [(int(i), -int(lag)) for i, lag in np.argwhere(graph[:, j] == "-->")] for j in range(d)}
    model = LinearMediation(data, data_transform=None)
    model.fit_model(parents, tau_max=STEPS)
    model.fit_model_bootstrap(boot_samples=100, seed=int(rng.integers(2**31)))

    def effect(step: int, j: int) -> list[float]:
        link = {"i": cause, "tau": -step, "j": j}
        return [model.get_ce(**link), *model.get_bootstrap_of("get_ce", link, conf_lev=0.9)]

    return np.array([[effect(step, j) for j in range(d)] for step in range(STEPS + 1)]).transpose(2, 0, 1)


def check_peers(product: Product, args: argparse.Namespace) -> Iterator[Row]:
    """On the worlds and by the scores of `trust.py effects`. Its targets are shown beside them."""
    for name, (drivers, most) in chosen({"plain": (0, 0.1), "driven": (2, 0.2)}, args):
        for method in (autoregression, mediation):
            scored = []
            for seed in range(args.seed, args.seed + 10):
                rng = np.random.default_rng(seed)
                x, graph = systems.network(rng, 2000, 12, memory=0.8, drivers=drivers)
                truth = responses(graph, STEPS)
                cause = int((truth**2).sum((0, 1)).argmax())
                scored.append(np.delete([truth[:, :, cause], *method(x, cause, rng)], cause, axis=2))
            truth, estimate, low, high = np.concatenate(scored, axis=1)
            covered = ((low <= truth) & (truth <= high))[np.abs(truth) > 0.01].mean()
            yield (
                f"{name}, {method.__name__}: error",
                np.linalg.norm(estimate - truth) / np.linalg.norm(truth),
                "<=",
                most,
            )
            yield f"{name}, {method.__name__}: 90% intervals cover", covered, ">=", 0.83


SUITES = {
    "peers": check_peers,
    "what-if": check_what_if,
    "attribution": check_attribution,
    "compare": check_compare,
    "time": check_time,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("suite", choices=SUITES)
    parser.add_argument("cases", nargs="*")
    parser.add_argument("--bin", default="target/release/hindcause")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        sys.exit(report(SUITES[arguments.suite](Product(arguments.bin, Path(folder), arguments.seed), arguments)))
