"""Data whose truth is known."""

from dataclasses import dataclass, field
from typing import Any

from . import _native
from ._call import call, whole
from ._forms import Floats
from ._graphs import Records, edge_table
from ._inputs import plain


@dataclass(frozen=True, eq=False)
class Table:
    """Rows by variables, and the graph that made them."""

    data: Floats = field(repr=False)
    variables: list[str]
    edges: Records = field(repr=False)


@dataclass(frozen=True, eq=False)
class World(Table):
    """A time series, with its drivers, its noise terms and the graph among the drivers."""

    latents: Floats = field(repr=False)
    sources: Floats = field(repr=False)
    latent_edges: Records = field(repr=False)


def simulate(*, seed: int = 0, **settings: Any) -> World:
    """Draws a world for CaDRe, with the settings of `hindcause simulate`, such as `observed`, `latent` and `steps`."""
    (data, latents, sources), (edges, latent_edges) = _native.world(call(), plain(settings), whole("seed", seed))
    return World(
        data.values(), data.names, edge_table(edges), latents.values(), sources.values(), edge_table(latent_edges)
    )


def simulate_table(columns: int, rows: int, *, noise: float = 0.0, seed: int = 0) -> Table:
    """Draws a table for SLCD. `noise` is added to the columns that are no roots, as a share of their deviation."""
    data, edges = _native.two_layers(call(), whole("columns", columns), whole("rows", rows), noise, whole("seed", seed))
    return Table(data.values(), data.names, edge_table(edges))
