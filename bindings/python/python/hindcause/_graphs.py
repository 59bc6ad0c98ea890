"""Edges as a table, and in the forms of networkx and tigramite."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._forms import Floats

#: One record for each row of a table, with its columns as fields. `pandas.DataFrame` takes it as it is.
Records = np.recarray[Any, Any]


def objects(items: Sequence[Any]) -> NDArray[np.object_]:
    """Tuples stay tuples."""
    return np.fromiter(items, dtype=object, count=len(items))


def records(columns: Mapping[str, Any]) -> Records:
    arrays = [objects(cells) if isinstance(cells, list) else cells for cells in columns.values()]
    table = np.empty(len(arrays[0]), [(name, array.dtype) for name, array in zip(columns, arrays, strict=True)])
    for name, array in zip(columns, arrays, strict=True):
        table[name] = array
    return table.view(np.recarray)


def edge_table(edges: "_native.Edges", labels_of: Callable[[list[str]], Sequence[Hashable]] = list) -> Records:
    names, columns = edges
    labels = objects(labels_of(names))
    return records({**columns, "cause": labels[columns["cause"]], "effect": labels[columns["effect"]]})


def networkx_graph(variables: Sequence[Hashable], edges: Records) -> Any:
    import networkx

    graph = networkx.MultiDiGraph()
    graph.add_nodes_from(variables)
    for row in edges.tolist():
        fields = dict(zip(edges.dtype.names, row, strict=True))
        graph.add_edge(fields.pop("cause"), fields.pop("effect"), fields["lag"], **fields)
    return graph


def tigramite_arrays(edges: "_native.Edges", longest: int) -> dict[str, Any]:
    names, columns = edges
    cause, effect, lag, oriented = (columns[name] for name in ("cause", "effect", "lag", "oriented"))
    shape = len(names), len(names), int(lag.max(initial=longest)) + 1
    _native.require_size(shape[0], shape[1] * shape[2])
    graph, weights, is_now = np.zeros(shape, "<U3"), columns["standardised_weight"], lag == 0
    values: Floats = np.zeros(shape)
    # An edge within a step is also seen from its other end. Where both directions are edges, as in a cycle of the paper
    # estimator, the stronger gives the value and the mark is that of a conflict.
    graph[effect[is_now], cause[is_now], 0] = np.where(oriented[is_now], "<--", "o-o")
    is_mutual = is_now & (graph[cause, effect, 0] != "")
    graph[cause, effect, lag] = np.where(is_mutual, "x-x", np.where(oriented | ~is_now, "-->", "o-o"))
    for at in np.argsort(np.abs(weights), kind="stable"):
        values[cause[at], effect[at], lag[at]] = weights[at]
        if is_now[at]:
            values[effect[at], cause[at], 0] = weights[at]
    return {"graph": graph, "val_matrix": values, "var_names": names}
