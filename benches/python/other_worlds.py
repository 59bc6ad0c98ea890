"""Worlds unlike those of `worlds.py`, to check that a method generalises: other dynamics, graph shapes and noise.

python other_worlds.py --bin target/release/hindcause --seed 0    # fits each, and prints F1 and MCC
"""

from __future__ import annotations

import argparse
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import accept
import numpy as np
from worlds import standardised

BURN_IN = 200

NOISES: dict[str, Callable[[np.random.Generator, tuple[int, int]], np.ndarray]] = {
    "gaussian": lambda rng, shape: rng.standard_normal(shape),
    "laplace": lambda rng, shape: rng.laplace(size=shape),
    "student": lambda rng, shape: rng.standard_t(4, shape),
    "skewed": lambda rng, shape: rng.exponential(size=shape) - 1,
}
CURVES: list[Callable[[np.ndarray], np.ndarray]] = [
    lambda v: np.sin(1.5 * v),
    np.abs,
    lambda v: np.maximum(v, 0),
    np.tanh,
]


@dataclass(frozen=True)
class World:
    observed: int = 16
    latent: int = 2
    steps: int = 6000
    shape: str = "random"  # of the graph: random, hubs or chain
    longest_lag: int = 0  # above 0, half the edges are lagged and each variable follows its own past
    noise: str = "gaussian"
    modulation: float = 0.5  # of the noise scale
    effects: str = "linear"  # or curved, modulated by a driver, or switching halfway
    delay: int = 0  # each variable answers the drivers after up to this many steps
    gaps: float = 0.0


WORLDS = {
    "hubs": World(observed=30, shape="hubs", noise="laplace"),
    "chain": World(shape="chain", noise="skewed", modulation=0.0),
    "curved": World(effects="curved"),
    "modulated": World(effects="modulated"),
    "switching": World(effects="switching"),
    "delayed": World(delay=2, longest_lag=2, noise="student"),
    "driverless": World(latent=0, longest_lag=3, noise="laplace", steps=2000),
    "gappy": World(observed=40, latent=3, gaps=0.05),
}


def oscillators(world: World, rng: np.random.Generator) -> np.ndarray:
    """Each driver is a noisy, softly limited oscillation or relaxation of its own."""
    radius, angle = rng.uniform(0.7, 0.92, world.latent), rng.permutation(np.linspace(0.1, 0.9, world.latent))
    z = rng.standard_normal((BURN_IN + world.steps, world.latent))
    for t in range(2, len(z)):
        z[t] += 6 * np.tanh((2 * radius * np.cos(angle) * z[t - 1] - radius**2 * z[t - 2]) / 6)
    return standardised(z[BURN_IN:])


def parents(world: World, effect: int, children: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    if effect == 0 or world.shape == "chain":
        return np.arange(effect)[-1:]
    appeal = 1 + 3 * children[:effect] * (world.shape == "hubs")
    count = min(effect, int(rng.integers(0, 3)) + (world.shape == "hubs"))
    return rng.choice(effect, count, False, appeal / appeal.sum())


def simulate(world: World, seed: int) -> dict[str, np.ndarray]:
    """As `worlds.simulate`, without the noise terms and the latent graph."""
    rng = np.random.default_rng(seed)
    n, d = world.steps, world.observed
    z, shocks = oscillators(world, rng), NOISES[world.noise](rng, (n, d))
    x, graph = np.zeros((n, d)), np.zeros((world.longest_lag + 1, d, d))
    for i in range(d):
        v = standardised(shocks[:, i])
        if world.latent:
            felt = standardised(np.roll(z, rng.integers(world.delay + 1), 0) @ rng.standard_normal(world.latent))
            level = standardised(z @ rng.standard_normal(world.latent))
            v = 0.6 * standardised(v * np.logaddexp(0, 2 * world.modulation * level + 1)) + 2 * np.tanh(felt / 2)
        for j in parents(world, i, (graph != 0).sum((0, 1)), rng):
            lag = rng.integers(1, world.longest_lag + 1) if world.longest_lag and rng.random() < 0.5 else 0
            graph[lag, i, j] = weight = rng.uniform(0.35, 0.8) * rng.choice([-1, 1])
            cause = np.roll(x[:, j], lag)
            if world.effects == "curved":
                cause = standardised(CURVES[rng.integers(len(CURVES))](cause))
            elif world.effects == "modulated":
                weight = weight * (1 + 0.7 * np.tanh(z[:, rng.integers(world.latent)]))
            elif world.effects == "switching":
                weight = weight * np.where(np.arange(n) < rng.uniform(0.3, 0.7) * n, 1.4, 0.4)
            v = v + weight * cause
        if world.longest_lag:
            graph[1, i, i] = rng.uniform(0.1, 0.6)
            for t in range(1, n):
                v[t] += graph[1, i, i] * v[t - 1]
        x[:, i] = standardised(v)
    x[rng.random(x.shape) < world.gaps] = np.nan
    shuffle = rng.permutation(d)
    return {"x": x[:, shuffle] * 10 ** rng.uniform(-2, 2, d), "z": z, "graph": graph[:, shuffle][:, :, shuffle]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("cases", nargs="*")
    parser.add_argument("--bin", default="target/release/hindcause")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        product = accept.Product(args.bin, Path(folder), args.seed)
        for name, world in accept.chosen(WORLDS, args):
            scores = []
            for seed in range(args.seed, args.seed + 3):
                truth = simulate(world, seed)
                out = product.run("cadre", truth["x"])
                mcc = accept.match_drivers(out / "latents.csv", truth["z"])[0] if world.latent else np.nan
                scores.append((accept.f1(accept.read_edges(out / "edges.csv"), accept.true_edges(truth["graph"])), mcc))
            print("{:<12} F1 {:.3f}  MCC {:.3f}".format(name, *np.mean(scores, axis=0)), flush=True)


if __name__ == "__main__":
    main()
