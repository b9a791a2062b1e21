"""The rows that a model may learn, on disk. Only a few narrow columns of all of them are ever in memory."""

import threading
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ghost_platform.storage.tables import opened

GROUP_ROWS = 65_536
_TEXT = pa.large_string()
_READING = threading.Lock()


class StoredRows:
    """A Parquet file's rows. `outline` has the chosen columns, or with None all, of every row."""

    def __init__(self, path: Path, columns: Sequence[str] | None = None) -> None:
        self.path, self._columns = path, columns and tuple(columns)

    @property
    def outline(self) -> pd.DataFrame:
        with _READING:
            return _outline(self.path, self.path.stat().st_mtime_ns, self._columns)

    def take(self, wanted: np.ndarray) -> pd.DataFrame:
        """Every column of the rows with these ascending positions."""
        return pa.concat_tables(self._pieces(wanted)).to_pandas(split_blocks=True, self_destruct=True)

    def batches(self, wanted: np.ndarray) -> Iterator[pd.DataFrame]:
        """The same, a bounded number at a time."""
        return (piece.to_pandas() for piece in regrouped(self._pieces(wanted)) if len(piece))

    def _pieces(self, wanted: np.ndarray) -> Iterator[pa.Table]:
        with opened(self.path) as file:
            yield file.schema_arrow.empty_table()
            starts = np.cumsum(
                [0, *(file.metadata.row_group(i).num_rows for i in range(file.num_row_groups))]
            )
            for group, own in enumerate(np.split(wanted, np.searchsorted(wanted, starts[1:-1]))):
                if len(own):
                    yield file.read_row_group(group).take(own - starts[group])


def regrouped(pieces: Iterable[pa.Table]) -> Iterator[pa.Table]:
    """The same rows, in tables of at least `GROUP_ROWS` but for the last."""
    waiting, count = [], 0
    for piece in pieces:
        waiting.append(piece)
        if (count := count + len(piece)) >= GROUP_ROWS:
            yield pa.concat_tables(waiting, promote_options="permissive")
            waiting, count = [], 0
    if waiting:
        yield pa.concat_tables(waiting, promote_options="permissive")


def outline_of(rows: pa.Table, columns: Sequence[str] | None) -> pa.Table:
    """These columns, with their text as codes."""
    if columns is None:
        return rows
    return pa.table({c: pc.dictionary_encode(rows[c]) if rows[c].type == _TEXT else rows[c] for c in columns})


@lru_cache(maxsize=2)
def _outline(path: Path, _modified_ns: int, columns: tuple[str, ...] | None) -> pd.DataFrame:
    with opened(path) as file:
        groups = [outline_of(file.read_row_group(i, columns), columns) for i in range(file.num_row_groups)]
    outline = pa.concat_tables(groups).to_pandas()
    # So that they sort as text does.
    for name, labels in outline.select_dtypes("category").items():
        outline[name] = labels.cat.reorder_categories(labels.cat.categories.sort_values())
    return outline
