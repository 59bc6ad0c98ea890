"""One Adam step of CaDRe's published objective, written as a PyTorch or JAX expert would: the speed peer and the loss oracle.

    python peer_step.py time --peer jax --observed 20 --width 128      # prints one JSON line
    python peer_step.py oracle --observed 6 --width 16 --out step.npz  # f64 inputs, loss and gradients

Both frameworks run the same `loss`. Per-variable networks are batched products and their
Jacobians are written out, which is far faster than looping over `jacfwd`.
On a GPU add `--device cuda`; the `torch-graph` peer replays the step as one CUDA graph.
Limit threads with `taskset`, equally for both sides.
"""

from __future__ import annotations

import argparse
import json
import math
import statistics
import time
from collections.abc import Callable
from typing import Any

import numpy as np

Array = Any
SLOPE = 0.2
KL_S, KL_Z, SPARSITY, ACYCLICITY = 4e-3, 1e-2, 1e-4, 5e-5


def problem(dx: int, dz: int, width: int, batch: int) -> tuple[dict[str, Array], dict[str, Array]]:
    """Parameters (weights are [group, in, out]) and one batch of consecutive frames with its sampling noise."""
    rng = np.random.default_rng(0)
    hidden = max(2 * dx, 32)
    nets = {
        "z_encoder": (1, [dx, hidden, 2 * dz]),
        "s_encoder": (1, [dx, hidden, 2 * dx]),
        "decoder": (1, [dz + dx, hidden, dx]),
        "z_prior": (dz, [2 * dz, width, width, width, 1]),
        "s_prior": (dx, [dz + 1, width, width, width, 1]),
    }
    params = {}
    for name, (groups, sizes) in nets.items():
        for k, (a, b) in enumerate(zip(sizes, sizes[1:])):
            params[f"{name}.w{k}"] = rng.standard_normal((groups, a, b)) / math.sqrt(a)
            params[f"{name}.b{k}"] = 0.1 * rng.standard_normal((groups, 1, b))
    # A decoder near the identity keeps its Jacobian well conditioned.
    params["decoder.w0"] = 0.05 * params["decoder.w0"] + 0.5 * np.eye(dz + dx, hidden, k=-dz)
    params["decoder.w1"] = 0.05 * params["decoder.w1"] + 2.0 * np.eye(hidden, dx)
    shapes = {"x_past": dx, "x": dx, "noise_z_past": dz, "noise_z": dz, "noise_s": dx}
    data = {name: rng.standard_normal((1, batch, d)) for name, d in shapes.items()}
    return params, {**data, "eye_x": np.eye(dx), "eye_z": np.eye(dz)}


def loss(xp: Any, p: dict[str, Array], data: dict[str, Array]) -> Array:
    """`xp` is `torch` or `jax.numpy`."""

    def dense(name: str, k: int, v: Array) -> Array:
        return v @ p[f"{name}.w{k}"] + p[f"{name}.b{k}"]

    def posterior(name: str, x: Array, noise: Array) -> tuple[Array, Array]:
        h = dense(name, 0, x)
        out, d = dense(name, 1, xp.where(h > 0, h, SLOPE * h)), noise.shape[-1]
        log_sd = 0.1 * out[..., d:] - 2
        return out[..., :d] + xp.exp(log_sd) * noise, (-0.5 * noise**2 - log_sd).sum(-1)

    def prior(name: str, v: Array) -> tuple[Array, Array]:
        """Each group's noise estimate, and its gradient in the group's inputs."""
        active = []
        for k in range(3):
            v = dense(name, k, v)
            active.append(v > 0)
            v = xp.where(active[k], v, SLOPE * v)
        slope = p[f"{name}.w3"].mT
        for k in (2, 1, 0):
            slope = xp.where(active[k], slope, SLOPE * slope) @ p[f"{name}.w{k}"].mT
        return dense(name, 3, v)[..., 0], slope

    def log_flow(noise: Array, own_slope: Array) -> Array:
        return (-0.5 * noise**2 + xp.log(abs(own_slope) + 1e-6)).sum(0)

    def cycles(a: Array, eye: Array) -> Array:
        d = len(eye)
        return ((xp.linalg.matrix_power(eye + a * a / d, d) * eye).sum((-1, -2)) - d).mean()

    def markov_l1(j: Array) -> Array:
        return abs((eye_z + j).mT @ (eye_z + j) - eye_z).sum((-1, -2)).mean()

    x, eye_x, eye_z = data["x"], data["eye_x"], data["eye_z"]
    (_, batch, dx), dz = x.shape, len(eye_z)
    z_past, _ = posterior("z_encoder", data["x_past"], data["noise_z_past"])
    z, log_q_z = posterior("z_encoder", x, data["noise_z"])
    s, log_q_s = posterior("s_encoder", x, data["noise_s"])
    h = xp.tanh(dense("decoder", 0, xp.concatenate([z, s], -1)))
    misfit = ((dense("decoder", 1, h) - x) ** 2).sum(-1).mean()

    noise_z, slope_z = prior("z_prior", xp.concatenate([z_past, z], -1))
    slope_z = xp.swapaxes(slope_z, 0, 1)
    lagged, same_step = slope_z[..., :dz], slope_z[..., dz:]
    kl_z = (log_q_z - log_flow(noise_z, (same_step * eye_z).sum(-1).mT)).mean()
    noise_s, slope_s = prior("s_prior", xp.concatenate([xp.broadcast_to(z, (dx, batch, dz)), xp.swapaxes(s, 0, 2)], -1))
    kl_s = (log_q_s - log_flow(noise_s, slope_s[..., dz])).mean()

    mixing = (p["decoder.w1"].mT * (1 - h[0] ** 2)[:, None]) @ p["decoder.w0"][0, dz:].mT
    unmixing = xp.linalg.inv_ex(mixing)[0] if hasattr(xp.linalg, "inv_ex") else xp.linalg.inv(mixing)
    graph = eye_x - (mixing * eye_x).sum(-1)[..., None] * unmixing
    latent_graph = same_step * (1 - eye_z)
    sparsity = markov_l1(latent_graph) + markov_l1(lagged) + abs(graph).sum((-1, -2)).mean()
    acyclicity = cycles(graph, eye_x) + cycles(latent_graph, eye_z)
    return misfit + KL_S * kl_s + KL_Z * kl_z + SPARSITY * sparsity + ACYCLICITY * acyclicity


def torch_step(peer: str, params: dict[str, Array], data: dict[str, Array], device: str) -> tuple[Callable, Callable]:
    import torch

    p = {k: torch.tensor(v, dtype=torch.float32, device=device, requires_grad=True) for k, v in params.items()}
    d = {k: torch.tensor(v, dtype=torch.float32, device=device) for k, v in data.items()}
    adam = torch.optim.Adam(p.values(), lr=1e-5, fused=True, capturable=peer == "torch-graph")
    objective = lambda: loss(torch, p, d)  # noqa: E731
    if peer == "torch-compile":
        objective = torch.compile(objective)

    def step() -> None:
        adam.zero_grad()
        objective().backward()
        adam.step()

    wait = torch.cuda.synchronize if device == "cuda" else lambda: None
    if peer != "torch-graph":
        return step, wait
    with torch.cuda.stream(torch.cuda.Stream()):
        for _ in range(3):
            step()
    wait()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        step()
    return graph.replay, wait


def jax_step(params: dict[str, Array], data: dict[str, Array], device: str) -> tuple[Callable, Callable]:
    import jax
    import jax.numpy as jnp

    jax.config.update("jax_platforms", device)
    jax.config.update("jax_default_matmul_precision", "highest")
    p, d = jax.tree.map(lambda v: jnp.asarray(v, jnp.float32), (params, data))

    def update(state: tuple, d: dict[str, Array]) -> tuple:
        p, m, v = state
        g = jax.grad(lambda p: loss(jnp, p, d))(p)
        m = jax.tree.map(lambda m, g: 0.9 * m + 0.1 * g, m, g)
        v = jax.tree.map(lambda v, g: 0.999 * v + 0.001 * g * g, v, g)
        return jax.tree.map(lambda p, m, v: p - 1e-5 * m / (jnp.sqrt(v) + 1e-8), p, m, v), m, v

    compiled = jax.jit(update, donate_argnums=0)
    state = [(p, jax.tree.map(jnp.zeros_like, p), jax.tree.map(jnp.zeros_like, p))]

    def step() -> None:
        state[0] = compiled(state[0], d)

    return step, lambda: jax.block_until_ready(state[0])


def median_ms(step: Callable, wait: Callable, seconds: float) -> float:
    def timed(repeats: int) -> float:
        start = time.perf_counter()
        for _ in range(repeats):
            step()
        wait()
        return (time.perf_counter() - start) / repeats

    timed(3)
    repeats = max(1, int(seconds / 7 / timed(3)))
    return 1e3 * statistics.median(timed(repeats) for _ in range(7))


def write_oracle(params: dict[str, Array], data: dict[str, Array], out: str) -> None:
    """Also writes, as `f32_error.NAME`, how far PyTorch's own f32 result is from each f64 one in relative L2."""
    import torch

    def results(dtype: Any) -> dict[str, Array]:
        p = {k: torch.tensor(v, dtype=dtype, requires_grad=True) for k, v in params.items()}
        value = loss(torch, p, {k: torch.tensor(v, dtype=dtype) for k, v in data.items()})
        value.backward()
        return {"loss": value.detach().numpy(), **{f"grad.{k}": v.grad.numpy() for k, v in p.items()}}

    exact, single = results(torch.float64), results(torch.float32)
    errors = {f"f32_error.{k}": np.linalg.norm(single[k] - v) / np.linalg.norm(v) for k, v in exact.items()}
    np.savez_compressed(out, allow_pickle=False, **params, **data, **exact, **errors)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("action", choices=["time", "oracle"])
    parser.add_argument("--peer", choices=["torch", "torch-compile", "torch-graph", "jax"], default="torch")
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    for flag, default in {"observed": 6, "latent": 3, "width": 128, "batch": 256}.items():
        parser.add_argument(f"--{flag}", type=int, default=default)
    parser.add_argument("--seconds", type=float, default=2.0)
    parser.add_argument("--out", default="step.npz")
    args = parser.parse_args()
    params, data = problem(args.observed, args.latent, args.width, args.batch)
    if args.action == "oracle":
        write_oracle(params, data, args.out)
    else:
        step, wait = (
            jax_step(params, data, args.device)
            if args.peer == "jax"
            else torch_step(args.peer, params, data, args.device)
        )
        shape = {k: getattr(args, k) for k in ("peer", "device", "observed", "latent", "width", "batch")}
        print(json.dumps({**shape, "ms_per_step": round(median_ms(step, wait, args.seconds), 4)}))
