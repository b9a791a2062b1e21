"""`ghost sql`: one query against the warehouse's tables."""

import sys
from contextlib import suppress
from pathlib import Path

import click

from ghost_platform.cli.options import warehouse_option
from ghost_platform.errors import InputError

CSV_BATCH_ROWS = 100_000


@click.command()
@click.argument("query")
@click.option("--csv", "as_csv", is_flag=True, help="Write every row as CSV, in place of a table to read.")
@warehouse_option
def sql(query: str, as_csv: bool, warehouse: Path) -> None:
    """Run a DuckDB query on the warehouse. Any DuckDB client can open the same views in ghost.duckdb.

    \b
    ghost sql "show tables"
    ghost sql "select match_week, excluded, count(*) from keeper_features group by all order by all"
    """
    import duckdb
    import pandas as pd
    from pyarrow.types import is_integer

    from ghost_platform.reports.spreadsheet import defuse_formulas
    from ghost_platform.storage.catalog import connect, refresh_catalog
    from ghost_platform.storage.warehouse import Warehouse

    store = Warehouse.existing(warehouse)
    if store.simulated:
        click.echo(f"Simulated data, in {store.root}", err=True)
    with suppress(OSError):  # This mends the catalog after a move, but a reader need not be able to write.
        refresh_catalog(store)
    try:
        with connect(store) as connection:
            if (result := connection.sql(query)) is None:
                raise InputError("That statement gives no rows. The tables are read-only: use `select`.")
            if not as_csv:
                result.show(max_rows=60)
                return
            batches = result.to_arrow_reader(CSV_BATCH_ROWS)
            defuse_formulas(pd.DataFrame(columns=result.columns)).to_csv(sys.stdout, index=False)
            for batch in batches:
                # NumPy's integers would become floats beside a null.
                rows = batch.to_pandas(
                    types_mapper=lambda kind: pd.ArrowDtype(kind) if is_integer(kind) else None
                )
                defuse_formulas(rows).to_csv(sys.stdout, index=False, header=False)
    except duckdb.Error as error:
        raise InputError(str(error)) from error
