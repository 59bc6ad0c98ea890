"""The tables of pyarrow and polars, as their Parquet files. Imported only for them."""

import io
from collections.abc import Hashable
from typing import Any, NamedTuple

from . import _native
from ._errors import InputError
from ._forms import Fitted, Form


class Parquet(NamedTuple):
    label: str
    contents: bytes


class TableForm(Form):
    """Results are plain arrays, as for a file."""

    def __init__(self, labels: list[Hashable], names: list[str]) -> None:
        self.labels, self.names = labels, names


def read_table(label: str, data: Any, fitted: Fitted | None) -> tuple[Parquet, TableForm]:
    table = data.to_frame() if hasattr(data, "to_frame") else data
    _native.require_size(*table.shape)
    is_polars = hasattr(table, "write_parquet")
    own = list(table.columns if is_polars else table.column_names)
    if len(set(own)) < len(own):
        raise InputError(f"two columns are named {max(own, key=own.count)!r}; rename one")
    names, file = own if fitted is None else fitted.names_for_frame(own), io.BytesIO()
    if is_polars:
        table.rename(dict(zip(own, names, strict=True))).write_parquet(file, compression="uncompressed")
    else:
        import pyarrow
        import pyarrow.parquet

        whole = pyarrow.table(table if names == own else table.rename_columns(names))
        pyarrow.parquet.write_table(whole, file, compression="none")
    return Parquet(label, file.getvalue()), TableForm(list(own), names)
