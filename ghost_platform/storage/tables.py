"""Tables as one Parquet file per part. Each file carries its own header, so data and key change together."""

import json
import os
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
import pandera.pandas as pandera
import pyarrow as pa
import pyarrow.parquet as pq
from pandera.errors import SchemaError, SchemaErrors
from pydantic import BaseModel

from ghost_platform.errors import GhostError

HEADER_ENTRY = b"ghost.stamp"
DICTIONARY_ENTRY = b"ghost.dictionary"
_FEW_ROWS, _PARTS_AT_ONCE = 5000, 4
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


@dataclass(frozen=True, eq=False)
class Table[N: Notes]:
    """A table's name, its one schema, what one row is, and the type of its headers' notes."""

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
    def _dtypes(self) -> dict[str, Any]:
        named = {name: str(column.dtype) for name, column in self.columns.items() if column.dtype}
        return {name: "str" if kind.startswith("str") else kind for name, kind in named.items()}

    @cached_property
    def dictionary(self) -> str:
        """What the table and each column mean, as JSON."""
        columns = {name: column.description or "" for name, column in self.columns.items()}
        return json.dumps({"table": self.description, "columns": columns})

    def with_columns(self, **columns: pandera.Column) -> Self:
        return replace(self, schema=self._plain_schema.add_columns(columns))

    def validate(self, rows: pd.DataFrame) -> pd.DataFrame:
        try:
            with _PANDERA:
                return rows if self._plainly_holds(rows) else self._plain_schema.validate(rows)
        except (SchemaError, SchemaErrors) as error:
            raise SchemaViolation(f"rows for {self.name} break its schema: {str(error)[:400]}") from error

    def _plainly_holds(self, rows: pd.DataFrame) -> bool:
        """pandera takes a millisecond a column, however few the rows, so it only converts and explains."""
        schema, dtypes = (
            self._plain_schema,
            dict(zip(rows.columns.tolist(), rows.dtypes.tolist(), strict=True)),
        )
        if self.columns.keys() - dtypes.keys() or (schema.strict and len(dtypes) > len(self.columns)):
            return False
        if any(_name(dtypes[name]) != kind for name, kind in self._dtypes.items()):
            return False
        for name, column in self.columns.items():
            if column.checks or column.unique or not column.nullable:
                values = rows[name]
                if (values.hasnans and not column.nullable) or (column.unique and not values.is_unique):
                    return False
                if not all(_passes(check, values) for check in column.checks):
                    return False
        is_repeated = schema.unique and rows.duplicated(schema.unique).any()
        return not is_repeated and all(check(rows).check_passed for check in schema.checks)

    def checked(self, rows: pd.DataFrame) -> pa.Table:
        """The validated rows as Arrow has them. Measurements go as one block, which is far faster."""
        rows = self.validate(rows)
        kinds = dict(zip(rows.columns.tolist(), map(_name, rows.dtypes.tolist()), strict=True))
        others = {name: kind for name, kind in kinds.items() if kind != "float32"}
        is_measure = np.array([name not in others for name in kinds], bool)
        measures = iter(np.ascontiguousarray(rows.loc[:, is_measure].to_numpy().T))
        columns = [
            pa.array(rows[name] if name in others else next(measures), from_pandas=True) for name in kinds
        ]
        return pa.table(columns, list(kinds), metadata=_pandas_metadata(tuple(others.items())))

    def typed(self, records: Sequence[Mapping[str, Any]] = ()) -> pd.DataFrame:
        """A few rows, or none, with the schema's types."""
        columns = {
            name: pd.array([row[name] for row in records], kind) for name, kind in self._dtypes.items()
        }
        return pd.DataFrame(columns, copy=False)


@cache
def _pandas_metadata(kinds: tuple[tuple[str, str], ...]) -> dict[bytes, bytes]:
    """What makes pandas read columns back with these types. Arrow takes longer over it than over few rows."""
    empty = pd.DataFrame({name: pd.Series(dtype=kind) for name, kind in kinds})
    return pa.Schema.from_pandas(empty, preserve_index=False).metadata


def _passes(check: pandera.Check, values: pd.Series) -> bool:
    match check.name, check.statistics:
        case "isin", {"allowed_values": allowed}:
            return {value for value in values.unique().tolist() if pd.notna(value)} <= set(allowed)
        case "greater_than_or_equal_to", {"min_value": least}:
            return not (values.array < least).any()
        case "less_than_or_equal_to", {"max_value": most}:
            return not (values.array > most).any()
    return check(values).check_passed


def _name(dtype: Any) -> str:
    return _numpy_name(dtype) if isinstance(dtype, np.dtype) else str(dtype)


_numpy_name = cache(str)


@dataclass(frozen=True)
class Header[N: Notes]:
    """What a part was made from (`key`), its size, and its notes."""

    part: str
    key: str
    rows: int
    notes: N

    @property
    def week(self) -> str:
        """The week in its notes, or else the part is itself a week."""
        return getattr(self.notes, "week", "") or self.part


def write_part(
    path: Path,
    table: Table,
    pieces: Iterable[pa.Table],
    header: Callable[[], Header],
    compression: str = "zstd",
) -> None:
    """Write the pieces, which are at least one. The header is asked for after the last."""
    pieces = iter(pieces)
    schema = (first := next(pieces)).schema
    # Trying a dictionary on measurements, which hardly repeat, is most of the time of a default write.
    repeating = [column.name for column in schema if not pa.types.is_floating(column.type)]
    schema = schema.with_metadata((schema.metadata or {}) | {DICTIONARY_ENTRY: table.dictionary})
    options = {"compression": compression, "use_dictionary": repeating, "write_page_checksum": True}
    if len(first) <= _FEW_ROWS:
        # Statistics would outweigh so few rows, and setting zstd up for each column outlast packing them.
        options |= {"write_statistics": False, "compression": "snappy"}
    with pq.ParquetWriter(path, schema, **options) as writer:
        writer.write_table(first)
        for piece in pieces:
            writer.write_table(piece.select(schema.names).cast(schema))
        written_ns, own = time.time_ns() // 1000 * 1000, header()
        entry = vars(own) | {"notes": own.notes.model_dump(mode="json"), "written_ns": written_ns}
        writer.add_key_value_metadata({HEADER_ENTRY: json.dumps(entry)})
    os.utime(path, ns=(written_ns, written_ns))


@contextmanager
def opened(path: Path) -> Iterator[pq.ParquetFile]:
    """A part's file, whose rows and header stay together even if it is replaced meanwhile."""
    try:
        with pq.ParquetFile(path, page_checksum_verification=True) as file:
            yield file
    except (OSError, pa.ArrowException) as error:
        with suppress(OSError):
            os.utime(path)  # So that `read_header` stops trusting it.
        raise GhostError(f"{path} cannot be read: {error}. Run again, to rebuild it.") from error


def read_parts[N: Notes](
    paths: Iterable[Path], notes: type[N], columns: list[str] | None = None
) -> Iterator[tuple[Header[N], pa.Table]]:
    """Each part's header and rows, in order. A few are read ahead, since a small one takes one core."""

    def read(path: Path) -> tuple[Header[N], pa.Table]:
        with opened(path) as file:
            is_large = file.metadata.num_rows > _FEW_ROWS
            return _header(_entry(file), notes), file.read(columns, use_threads=is_large)

    with ThreadPoolExecutor(_PARTS_AT_ONCE) as pool:
        yield from pool.map(read, paths, buffersize=_PARTS_AT_ONCE)


def read_header[N: Notes](path: Path, notes: type[N]) -> Header[N] | None:
    """None where the part is missing, is damaged, or is some other Parquet file."""
    try:
        state = path.stat()
        return _checked_header(path, notes, state.st_mtime_ns, (state.st_ino, state.st_ctime_ns))
    except (OSError, ValueError, KeyError, pa.ArrowException) as error:
        # pyarrow reports damage as an OSError with no number. One that has a number says nothing of the file.
        if isinstance(error, OSError) and error.errno and not isinstance(error, FileNotFoundError):
            raise
        return None


@lru_cache(maxsize=100_000)
def _checked_header[N: Notes](
    path: Path, notes: type[N], modified_ns: int, version: tuple[int, int]
) -> Header[N]:
    return _header(_checked_entry(path, modified_ns, version), notes)


@lru_cache(maxsize=100_000)
def _checked_entry(path: Path, modified_ns: int, version: tuple[int, int]) -> dict[str, Any]:
    # Every week of a run looks over every part's header; `version` tells a replaced file from the cached one.
    with pq.ParquetFile(path, page_checksum_verification=True) as file:
        entry = _entry(file)
        # A file that still has the time that we gave it has not been written to, and need not be read.
        if modified_ns != (written_ns := entry.get("written_ns")):
            if sum(map(len, file.iter_batches())) != entry["rows"]:
                raise ValueError("rows are missing")
            if written_ns:
                with suppress(OSError):
                    os.utime(path, ns=(written_ns, written_ns))
    return entry


def _entry(file: pq.ParquetFile) -> dict[str, Any]:
    return json.loads((file.metadata.metadata or {})[HEADER_ENTRY])


def _header[N: Notes](entry: dict[str, Any], notes: type[N]) -> Header[N]:
    return Header(entry["part"], entry["key"], entry["rows"], notes.model_validate(entry["notes"]))
