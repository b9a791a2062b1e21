"""Tables as one Parquet file per part. Each file carries its own stamp, so data and key change together."""

import json
from dataclasses import asdict, dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import pandas as pd
import pandera.pandas as pandera
import pyarrow as pa
import pyarrow.parquet as pq
from pandera.errors import SchemaError, SchemaErrors

from ghost_platform.errors import GhostError

STAMP_ENTRY = b"ghost.stamp"
DICTIONARY_ENTRY = b"ghost.dictionary"


class SchemaViolation(GhostError):
    """Rows that were not published, because they break their table's schema."""


@dataclass(frozen=True)
class Table:
    """A table's name, its one schema, and what one row is."""

    name: str
    schema: pandera.DataFrameSchema | type[pandera.DataFrameModel]
    description: str

    @property
    def columns(self) -> dict[str, pandera.Column]:
        return self._plain_schema.columns

    @property
    def _plain_schema(self) -> pandera.DataFrameSchema:
        return self.schema if isinstance(self.schema, pandera.DataFrameSchema) else self.schema.to_schema()

    def with_columns(self, **columns: pandera.Column) -> "Table":
        return replace(self, schema=self._plain_schema.add_columns(columns))

    def validate(self, rows: pd.DataFrame) -> pd.DataFrame:
        try:
            return self.schema.validate(rows)
        except (SchemaError, SchemaErrors) as error:
            raise SchemaViolation(f"rows for {self.name} break its schema: {str(error)[:400]}") from error

    def column_descriptions(self) -> dict[str, str]:
        return {name: column.description or "" for name, column in self.columns.items()}


@dataclass(frozen=True)
class Stamp:
    """What a part was made from (`key`), and facts about it that can be had without reading its rows."""

    part: str
    key: str
    rows: int
    notes: dict[str, Any] = field(default_factory=dict)


def write_part(path: Path, table: Table, rows: pd.DataFrame, stamp: Stamp) -> None:
    arrow = pa.Table.from_pandas(rows, preserve_index=False)
    dictionary = {"table": table.description, "columns": table.column_descriptions()}
    footer = {STAMP_ENTRY: json.dumps(asdict(stamp)), DICTIONARY_ENTRY: json.dumps(dictionary)}
    arrow = arrow.replace_schema_metadata(arrow.schema.metadata | footer)
    # Trying a dictionary on measurements, which hardly repeat, is most of the time of a default write.
    repeating = [column.name for column in arrow.schema if not pa.types.is_floating(column.type)]
    pq.write_table(arrow, path, compression="zstd", use_dictionary=repeating)


def read_part(path: Path, columns: list[str] | None = None) -> tuple[Stamp, pd.DataFrame]:
    """A part's stamp and rows, both from one open file, even if it is replaced meanwhile."""
    with pq.ParquetFile(path) as file:
        return _stamp_in(file.schema_arrow), file.read(columns).to_pandas()


def read_stamp(path: Path) -> Stamp | None:
    """None where the part is missing, or was damaged by something else and must be made again."""
    try:
        state = path.stat()
        return _stamp_of(path, (state.st_ino, state.st_size, state.st_ctime_ns))
    except (FileNotFoundError, pa.ArrowInvalid):
        return None


@lru_cache(maxsize=100_000)
def _stamp_of(path: Path, version: tuple[int, ...]) -> Stamp:
    # Every week of a run looks over every part's stamp; `version` tells a replaced file from the cached one.
    return _stamp_in(pq.read_schema(path))


def _stamp_in(schema: pa.Schema) -> Stamp:
    return Stamp(**json.loads(schema.metadata[STAMP_ENTRY]))
