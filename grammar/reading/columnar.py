"""Tables whose columns have names and types: data frames, Parquet and Arrow's own files."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow as pa

from grammar.reading import records, tables
from grammar.reading.events import Events
from grammar.reading.files import File, Source, refusing_damage
from grammar.reading.options import Reading
from grammar.sequences.inputs import check_total

# The columns' titles, and a function that gives one column by its index.
_Columns = tuple[list[str], Callable[[int], Any]]


class Frame(Source):
    def __init__(self, frame: Any) -> None:
        super().__init__("the data frame")
        self.frame = frame


def read(source: File | Frame, reading: Reading) -> Events:
    titles, column = _of_frame(source.frame) if isinstance(source, Frame) else _of_file(source)
    indices = tables.find_columns(titles, reading)
    columns = {name: _without_views(column(index)) for name, index in indices.items()}
    first = columns[reading.column[0]]
    item = getattr(first.type, "value_type", None) if pa.types.is_nested(first.type) else None
    if item is not None and not (pa.types.is_nested(item) or pa.types.is_temporal(item)):
        # As in JSON, a list is a whole sequence.
        cells = zip(*(columns[name].to_pylist() for name in reading.names), strict=True)
        return records.events(
            source, ((f"row {i}", list(row)) for i, row in enumerate(cells)), reading
        )
    table = tables.Table(source, columns, np.arange(len(first)), len(first), "row {}".format)
    return tables.events(table, reading)


def _without_views(column: Any) -> Any:
    """Arrow can do little with the kind of string that polars has."""
    kind = column.type
    if pa.types.is_dictionary(kind) and kind.value_type == pa.string_view():
        return column.cast(pa.dictionary(kind.index_type, pa.large_string(), kind.ordered))
    return column.cast(pa.large_string()) if kind == pa.string_view() else column


def _of_frame(frame: Any) -> _Columns:
    if not hasattr(frame, "iloc"):
        table = pa.table(frame)
        return table.column_names, table.column
    # A column of pandas may hold what Arrow cannot, so only those in use are converted.
    levels = [name for name in frame.index.names if name is not None and name not in frame.columns]

    def column(index: int) -> Any:
        level = index - len(frame.columns)
        values = frame.iloc[:, index] if level < 0 else frame.index.get_level_values(levels[level])
        try:
            array = pa.array(values, from_pandas=True)
        except (pa.ArrowException, OverflowError):  # numbers among strings, as in a workbook
            array = pa.array(values.astype("string"), from_pandas=True)
        if isinstance(getattr(array.type, "value_type", None), pa.ExtensionType):  # from `cut`
            array = pa.array(values.astype("string"), from_pandas=True)
        return pa.chunked_array(array if isinstance(array, pa.ChunkedArray) else [array])

    return [str(title) for title in (*frame.columns, *levels)], column


def _of_file(file: File) -> _Columns:
    from pyarrow import parquet

    data = pa.BufferReader(file.read())
    if not file.head.startswith(b"PAR1"):
        with refusing_damage("Arrow file"):
            table = pa.ipc.open_file(data).read_all()
            table.validate(full=True)
        return _of_frame(table)
    with refusing_damage("Parquet file"):
        opened = parquet.ParquetFile(data)
        titles = opened.schema_arrow.names
    check_total(opened.metadata.num_rows)

    def column(index: int) -> Any:
        with refusing_damage("Parquet file"):
            table = opened.read([titles[index]])
            table.validate(full=True)
            return table.column(0)

    return titles, column
