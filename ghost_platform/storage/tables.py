"""Tables as one Parquet file per part. Each file carries its own stamp, so data and key change together."""

import json
import os
import threading
import time
from contextlib import suppress
from copy import copy
from dataclasses import dataclass, replace
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import Any, Generic, Self, TypeVar

import pandas as pd
import pandera.pandas as pandera
import pyarrow as pa
import pyarrow.parquet as pq
from pandera.errors import SchemaError, SchemaErrors
from pydantic import BaseModel

from ghost_platform.errors import GhostError

STAMP_ENTRY = b"ghost.stamp"
DICTIONARY_ENTRY = b"ghost.dictionary"
FEW_ROWS = 100_000
# pandera changes its schemas and its global settings while it validates.
_PANDERA = threading.Lock()


class SchemaViolation(GhostError):
    """Rows that were not published, because they break their table's schema."""


class Notes(BaseModel):
    """Facts about a part that can be had without its rows. A new field needs a default, for older parts."""


class WeekNotes(Notes):
    """Notes on a part that lies in one week.

    Attributes:
        content: A key for the data that it came from, which no upgrade or setting changes.
        excluded: How many rows were left out, by reason.
    """

    week: str = ""
    content: str = ""
    excluded: dict[str, int] = {}


N = TypeVar("N", bound=Notes)


@dataclass(frozen=True, eq=False)
class Table(Generic[N]):
    """A table's name, its one schema, what one row is, and the type of its stamps' notes."""

    name: str
    schema: pandera.DataFrameSchema | type[pandera.DataFrameModel]
    description: str
    notes: type[N] = Notes  # type: ignore[assignment]

    @property
    def columns(self) -> dict[str, pandera.Column]:
        return self._plain_schema.columns

    @cached_property
    def _plain_schema(self) -> pandera.DataFrameSchema:
        return self.schema if isinstance(self.schema, pandera.DataFrameSchema) else self.schema.to_schema()

    @cached_property
    def _unchecked(self) -> dict[str, tuple[Any, bool]]:
        """The type of each column that has no other rule, and whether it may be null."""
        return {
            name: ("str" if str(column.dtype).startswith("str") else column.dtype.type, column.nullable)
            for name, column in self.columns.items()
            if column.dtype and not (column.checks or column.unique or self._plain_schema.strict)
        }

    def with_columns(self, **columns: pandera.Column) -> Self:
        return replace(self, schema=self._plain_schema.add_columns(columns))

    def validate(self, rows: pd.DataFrame) -> pd.DataFrame:
        # pandera takes about a millisecond a column, however few the rows, so it gets those that need it.
        dtypes, has_nulls = rows.dtypes.to_dict(), rows.isna().any().to_dict() if len(rows) < FEW_ROWS else {}
        settled = tuple(
            name
            for name, (dtype, nullable) in self._unchecked.items()
            if name in dtypes and dtypes[name] == dtype and (nullable or not has_nulls.get(name, True))
        )
        try:
            with _PANDERA:
                return _without(self, settled).validate(rows)
        except (SchemaError, SchemaErrors) as error:
            raise SchemaViolation(f"rows for {self.name} break its schema: {str(error)[:400]}") from error

    def empty(self) -> pd.DataFrame:
        return pd.DataFrame({name: pd.Series(dtype=str(c.dtype)) for name, c in self.columns.items()})


@cache
def _without(table: Table, columns: tuple[str, ...]) -> pandera.DataFrameSchema:
    schema = copy(table._plain_schema)
    schema.columns = {name: column for name, column in schema.columns.items() if name not in columns}
    return schema


@dataclass(frozen=True)
class Stamp(Generic[N]):
    """What a part was made from (`key`), its size, and its notes."""

    part: str
    key: str
    rows: int
    notes: N

    @property
    def week(self) -> str:
        """The week in its notes, or else the part is itself a week."""
        return getattr(self.notes, "week", "") or self.part


def write_part(path: Path, table: Table, rows: pd.DataFrame, stamp: Stamp) -> None:
    arrow = pa.Table.from_pandas(rows, preserve_index=False)
    columns = {name: column.description or "" for name, column in table.columns.items()}
    written_ns = time.time_ns() // 1000 * 1000
    entry = vars(stamp) | {"notes": stamp.notes.model_dump(mode="json"), "written_ns": written_ns}
    dictionary = {"table": table.description, "columns": columns}
    footer = {STAMP_ENTRY: json.dumps(entry), DICTIONARY_ENTRY: json.dumps(dictionary)}
    arrow = arrow.replace_schema_metadata(arrow.schema.metadata | footer)
    # Trying a dictionary on measurements, which hardly repeat, is most of the time of a default write.
    repeating = [column.name for column in arrow.schema if not pa.types.is_floating(column.type)]
    pq.write_table(arrow, path, compression="zstd", use_dictionary=repeating, write_page_checksum=True)
    os.utime(path, ns=(written_ns, written_ns))


def read_part(path: Path, notes: type[N], columns: list[str] | None = None) -> tuple[Stamp[N], pd.DataFrame]:
    """A part's stamp and rows, both from one open file, even if it is replaced meanwhile."""
    try:
        with pq.ParquetFile(path, page_checksum_verification=True) as file:
            return _stamp(_entry(file), notes), file.read(columns).to_pandas()
    except (OSError, pa.ArrowException) as error:
        with suppress(OSError):
            os.utime(path)  # So that `read_stamp` stops trusting it.
        raise GhostError(f"{path} cannot be read: {error}. Run again, to rebuild it.") from error


def read_stamp(path: Path, notes: type[N]) -> Stamp[N] | None:
    """None where the part is missing, is damaged, or is some other Parquet file."""
    try:
        state = path.stat()
        return _checked_stamp(path, notes, state.st_mtime_ns, (state.st_ino, state.st_ctime_ns))
    except (OSError, ValueError, KeyError, pa.ArrowException) as error:
        # pyarrow reports damage as an OSError with no number. One that has a number says nothing of the file.
        if isinstance(error, OSError) and error.errno and not isinstance(error, FileNotFoundError):
            raise
        return None


@lru_cache(maxsize=100_000)
def _checked_stamp(path: Path, notes: type[N], modified_ns: int, version: tuple[int, int]) -> Stamp[N]:
    # Every week of a run looks over every part's stamp; `version` tells a replaced file from the cached one.
    with pq.ParquetFile(path, page_checksum_verification=True) as file:
        entry = _entry(file)
        # A file that still has the time that we gave it has not been written to, and need not be read.
        if modified_ns != (written_ns := entry.get("written_ns")):
            if sum(map(len, file.iter_batches())) != entry["rows"]:
                raise ValueError("rows are missing")
            if written_ns:
                with suppress(OSError):
                    os.utime(path, ns=(written_ns, written_ns))
    return _stamp(entry, notes)


def _entry(file: pq.ParquetFile) -> dict[str, Any]:
    return json.loads((file.metadata.metadata or {})[STAMP_ENTRY])


def _stamp(entry: dict[str, Any], notes: type[N]) -> Stamp[N]:
    return Stamp(entry["part"], entry["key"], entry["rows"], notes.model_validate(entry["notes"]))
