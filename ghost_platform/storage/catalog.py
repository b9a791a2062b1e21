"""The DuckDB catalog: one view for each table's Parquet files.

The pipeline never opens the published catalog. It builds a new one and renames it into place, so a client
that holds it open blocks nothing, and sees new rows at once because the views are patterns of file names.
"""

import glob
import json
import os

import duckdb
import pyarrow.parquet as pq

from ghost_platform.storage.keys import digest
from ghost_platform.storage.tables import DICTIONARY_ENTRY, Notes, read_header
from ghost_platform.storage.warehouse import Warehouse

CATALOG = "ghost.duckdb"
READ_OPTIONS = "union_by_name=true, hive_partitioning=false"
OFFLINE = {"autoinstall_known_extensions": False}
# DuckDB 1.x cannot open what 2.0 writes by default.
WIDELY_READABLE = {"storage_compatibility_version": "v1.0.0"}


def connect(warehouse: Warehouse) -> duckdb.DuckDBPyConnection:
    """An in-memory database with the catalog's views."""
    connection = duckdb.connect(config={**OFFLINE, "temp_directory": str(warehouse.staging / "spill")})
    for statement in _definitions(warehouse):
        connection.execute(statement)
    return connection


def refresh_catalog(warehouse: Warehouse) -> None:
    """Rebuild the catalog if a table or column has come or gone, or the warehouse has moved."""
    catalog = warehouse.root / CATALOG
    with warehouse.lock(CATALOG):
        statements = _definitions(warehouse)
        if warehouse.is_built(catalog, digest(statements)):
            return
        try:
            with (
                warehouse.building(catalog, digest(statements)) as draft,
                duckdb.connect(draft, config={**OFFLINE, **WIDELY_READABLE}) as connection,
            ):
                connection.execute(";".join(["BEGIN", *statements, "COMMIT", "CHECKPOINT"]))
        except PermissionError:
            # Windows cannot replace a catalog that a client holds open. A later run will.
            if os.name != "nt":
                raise
        except duckdb.Error as error:
            raise OSError(f"could not write {catalog}: {error}") from error


def _definitions(warehouse: Warehouse) -> list[str]:
    statements = []
    for folder in sorted(warehouse.tables.glob("*/")):
        # A view over no files is an error.
        if not (part := next((p for p in sorted(folder.glob("*.parquet")) if read_header(p, Notes)), None)):
            continue
        schema = pq.read_schema(part)
        dictionary = json.loads(schema.metadata[DICTIONARY_ENTRY])
        view, pattern = _name(folder.name), _text(f"{glob.escape(str(folder))}/*.parquet")
        statements += [
            f"CREATE VIEW {view} AS FROM read_parquet({pattern}, {READ_OPTIONS})",
            f"COMMENT ON VIEW {view} IS {_text(dictionary['table'])}",
        ]
        statements += [
            f"COMMENT ON COLUMN {view}.{_name(column)} IS {_text(dictionary['columns'].get(column, ''))}"
            for column in schema.names
        ]
    return statements


def _name(identifier: str) -> str:
    return '"' + identifier.replace('"', '""') + '"'


def _text(value: str) -> str:
    # Definitions of views and comments take no parameters.
    return "'" + value.replace("'", "''") + "'"
