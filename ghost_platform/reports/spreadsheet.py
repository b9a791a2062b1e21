"""Keeps text as text when a table is exported to CSV and opened in a spreadsheet."""

import pandas as pd

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n")


def defuse_formulas(table: pd.DataFrame) -> pd.DataFrame:
    """A copy with an apostrophe before each text cell or heading that a spreadsheet would evaluate."""
    safe = table.rename(columns=_as_text)
    # By position, because a query may give two columns one name.
    for position, dtype in enumerate(table.dtypes):
        if dtype.kind in "OU":
            safe.isetitem(position, table.iloc[:, position].astype(object).map(_as_text))
    return safe


def _as_text(cell: object) -> object:
    is_formula = isinstance(cell, str) and cell.lstrip(" ").startswith(_FORMULA_STARTS)
    return f"'{cell}" if is_formula else cell
