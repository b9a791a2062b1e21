"""Columns of any type to typed arrays, with an error that names the column, the row and the value."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from datetime import timedelta
from typing import Any

import numpy as np
import pandas as pd

from ghost_platform.errors import InputError
from ghost_platform.tracking.ids import factorize, normalise_id

FLAGS = {"true": 1, "t": 1, "yes": 1, "y": 1, "1": 1, "false": 0, "f": 0, "no": 0, "n": 0, "0": 0}
# pandas writes a duration as "0 days 00:12:30.500000".
_CLOCK = re.compile(r"(?:0 days )?(?:(\d+):)?(\d+):([0-5]?\d(?:[.,]\d+)?)")


def is_table(value: object) -> bool:
    """Whether it is a table of pandas, Arrow or polars, or of any library that speaks Arrow."""
    return hasattr(value, "__arrow_c_stream__") or type(value).__name__ == "LazyFrame"


def as_table(value: Any, what: str) -> pd.DataFrame:
    if isinstance(value, pd.DataFrame):
        return value
    if not hasattr(value, "__arrow_c_stream__") or isinstance(value, pd.Series):
        advice = "; call its collect() first" if hasattr(value, "collect") else ""
        raise InputError(
            f"{what} must be a pandas, polars or Arrow table, not a {type(value).__name__}{advice}"
        )
    import pyarrow as pa

    table = pa.table(value)
    # pandas takes neither string views nor the unsigned codes that polars gives its categories.
    plain = [
        column.cast(pa.dictionary(pa.int32(), pa.large_string()))
        if pa.types.is_dictionary(column.type) and pa.types.is_unsigned_integer(column.type.index_type)
        else column.cast(pa.large_string())
        if pa.types.is_string_view(column.type)
        else column
        for column in table.columns
    ]
    return pa.table(plain, table.column_names).to_pandas()


def require_columns(table: pd.DataFrame, names: Iterable[str], what: str) -> None:
    require_names(table.columns.tolist(), names, what)


def require_names(present: list[Any], names: Iterable[str], what: str) -> None:
    if missing := [name for name in names if name not in present]:
        found = ", ".join(map(str, present[:30]))
        raise InputError(f"the {what} lacks the column {', '.join(missing)} (it has: {found})")
    if repeated := [name for name, count in Counter(present).items() if count > 1]:
        raise InputError(f"the {what} has two columns called {repeated[0]}")


def refuse_rows(column: pd.Series, bad: np.ndarray, expected: str) -> None:
    """Raise at the first bad row. A text file's reader names the index "line", to point into the file."""
    if bad.any():
        first = int(bad.argmax())
        value = column.iloc[first]
        found = "is empty" if pd.isna(value) else f"is {str(value)[:60]!r}"
        place = f"{column.index.name or 'row'} {column.index[first]}"
        raise InputError(f"{place}: {column.name} {found}, expected {expected}")


def numbers(column: pd.Series, dtype: type, *, required: bool = False) -> np.ndarray:
    """A column as floats, NaN where missing. The result may be a read-only view of the column."""
    if column.dtype.kind == "m":
        column = column.dt.total_seconds()
    if column.dtype.kind not in "fiu":
        parsed = pd.to_numeric(column.astype("str"), errors="coerce")
        unread = (parsed.isna() & column.notna()).to_numpy(copy=True)
        unread[unread] = [normalise_id(value) is not None for value in column[unread]]
        refuse_rows(column, unread, "a number")
        column = parsed
    values = column.to_numpy(dtype, na_value=np.nan)
    if required:
        refuse_rows(column, ~np.isfinite(values), "a number")
    return values


def seconds(column: pd.Series) -> np.ndarray:
    """A column that must hold a time on every row: seconds, a duration, or text such as 00:45:01.5."""
    if column.dtype.kind in "fium":
        return numbers(column, np.float64, required=True)
    codes, distinct = factorize(column)
    values = np.array([*map(_seconds, distinct), np.nan])[codes]
    refuse_rows(column, ~np.isfinite(values), "a number of seconds, or a time such as 00:12:30.5")
    return values


def _seconds(value: object) -> float:
    if isinstance(value, timedelta):
        return value.total_seconds()
    if clock := _CLOCK.fullmatch(str(value).strip()):
        return 3600 * int(clock[1] or 0) + 60 * int(clock[2]) + float(clock[3].replace(",", "."))
    try:
        return float(str(value))
    except ValueError:
        return np.nan


def integers(column: pd.Series) -> np.ndarray:
    """A column that must hold a whole number on every row."""
    if column.dtype.kind in "iu" and not column.hasnans:
        return column.to_numpy()
    values = numbers(column, np.float64, required=True)
    refuse_rows(column, values != np.round(values), "a whole number")
    return values.astype(np.int64)


def choices(column: pd.Series, meanings: Mapping[str, int], expected: str) -> np.ndarray:
    """A column of words, in any letter case, as their int8 meanings; -1 where missing."""
    codes, distinct = factorize(column)
    words = (normalise_id(value) for value in distinct)
    meant = [-1 if word is None else meanings.get(word.lower(), -2) for word in words]
    values = np.array([*meant, -1], np.int8)[codes]
    refuse_rows(column, values == -2, expected)
    return values


def flags(column: pd.Series) -> np.ndarray:
    """A column of true and false as int8 1 and 0; -1 where missing."""
    if column.dtype.kind == "b":
        return column.to_numpy(np.int8, na_value=-1)
    return choices(column, FLAGS, "true or false")
