"""CSV tables as people and spreadsheets save them."""

import csv
import re
from collections import Counter
from collections.abc import Collection, Generator, Mapping
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from ghost_platform.errors import InputError
from ghost_platform.providers.files import open_binary

_HEAD_BYTES = 2**16
_DELIMITERS = ",;\t|"
# Arrow's words for a missing value, also after the space that some people type after a delimiter.
_MISSING = [space + word for word in pyarrow.csv.ConvertOptions().null_values for space in ("", " ")]


def column_name(written: str) -> str:
    """A header as the schemas spell it: "Time Seconds" and "timeSeconds" are `time_seconds`."""
    return re.sub(r"[\s_-]+|(?<=[a-z]{2})(?=[A-Z])", "_", written.strip()).lower()


def _letters(written: str) -> str:
    return column_name(written).replace("_", "")


def read_csv_table(
    path: Path,
    required: Collection[str],
    *,
    optional: Collection[str] = (),
    text: Collection[str] = (),
    head_only: bool = False,
) -> pd.DataFrame:
    """Read the `required` columns of a table and any `optional` ones. The index is the line number.

    Any of four delimiters, decimal commas, a title above the header and blank rows make no difference.
    Nor does a header's letter case: columns come back spelled as they were asked for.

    Args:
        text: Columns to keep as written, such as ids. They come back as categoricals.
        head_only: Read only the first rows.
    """
    size = _HEAD_BYTES if head_only else None
    with closing(read_csv_pieces(path, required, optional=optional, text=text, piece_bytes=size)) as pieces:
        return next(pieces)


def read_csv_pieces(
    path: Path,
    required: Collection[str],
    *,
    optional: Collection[str] = (),
    text: Collection[str] = (),
    piece_bytes: int | None = None,
) -> Generator[pd.DataFrame]:
    """As `read_csv_table`, in one or more pieces of about `piece_bytes`, so that any size fits in memory."""
    wanted = {_letters(name): name for name in (*required, *optional)}
    with open_binary(path) as stream:
        head = stream.read(_HEAD_BYTES).splitlines(keepends=True)
        above, delimiter, names = _find_header(head, required, wanted)
    with open_binary(path) as stream:
        stream.read(sum(map(len, head[: above + 1])))
        if not stream.peek(1):
            yield pd.DataFrame(columns=names)
        kept, lines_read = [name for name in names if name in wanted.values()], above + 1
        while stream.peek(1):
            body = pa.BufferReader(stream.read(piece_bytes) + stream.readline()) if piece_bytes else stream
            frame, lines_read = _parse(body, delimiter, names, kept, text, lines_read)
            yield frame


def _parse(
    body: object, delimiter: str, names: list[str], kept: list[str], text: Collection[str], lines_before: int
) -> tuple[pd.DataFrame, int]:
    """The rows that are not blank, and the number of the last line."""

    def on_ragged_row(row: pyarrow.csv.InvalidRow) -> str:
        ragged.append(row)
        return "error" if row.text.strip(f"{delimiter} \t") else "skip"

    ragged: list[pyarrow.csv.InvalidRow] = []
    try:
        table = pyarrow.csv.read_csv(
            body,
            # Line numbers are known only to a reader on one thread.
            pyarrow.csv.ReadOptions(column_names=names, use_threads=False),
            pyarrow.csv.ParseOptions(
                delimiter=delimiter, ignore_empty_lines=False, invalid_row_handler=on_ragged_row
            ),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(text, pa.dictionary(pa.int32(), pa.string())),
                null_values=_MISSING,
                strings_can_be_null=True,
                include_columns=kept,
            ),
        )
    except pa.ArrowInvalid as error:
        if "UTF8" in str(error):
            raise InputError("this is not UTF-8 text; save it as UTF-8") from error
        if not ragged:
            raise
        row = ragged[-1]
        raise InputError(
            f"line {row.number + lines_before} has {row.actual_columns} fields, but the header has "
            f"{row.expected_columns}: the file is cut short or damaged"
        ) from error

    frame = table.to_pandas(types_mapper={pa.bool_(): pd.BooleanDtype()}.get)
    n_lines = len(frame) + len(ragged)
    lines = np.delete(np.arange(n_lines), [row.number - 1 for row in ragged])
    frame.index = pd.Index(lines + lines_before + 1, name="line")
    for name in frame.columns[frame.dtypes == "str"]:
        frame[name] = _with_decimal_points(frame[name], delimiter)
    blank = frame.isna().all(axis="columns")
    return frame[~blank] if blank.any() else frame, lines_before + n_lines


def _find_header(
    lines: list[bytes], required: Collection[str], wanted: Mapping[str, str]
) -> tuple[int, str, list[str]]:
    """How many lines precede the header, its delimiter, and its names, as `wanted` spells them."""
    best: tuple[int, str, list[str]] = (0, ",", [])
    missing = list(required)
    for number, line in enumerate(lines[:50]):
        for delimiter in _DELIMITERS:
            fields = next(csv.reader([line.decode()], delimiter=delimiter, skipinitialspace=True), [])
            names = [wanted.get(_letters(field), f"unused {place}") for place, field in enumerate(fields)]
            if len(absent := [name for name in required if name not in names]) < len(missing):
                best, missing = (number, delimiter, names), absent
        if not missing:
            break
    if missing:
        problem = f"the header on line {best[0] + 1} lacks" if best[2] else "no line is a header with"
        raise InputError(f"{problem} the column {', '.join(missing)}")
    if repeated := [name for name, count in Counter(best[2]).items() if count > 1]:
        raise InputError(f"the header on line {best[0] + 1} has two columns called {repeated[0]}")
    return best


def _with_decimal_points(column: pd.Series, delimiter: str) -> pd.Series:
    """Rewrite 12,5 as 12.5, unless the commas could be marking thousands."""
    column = column.str.strip().replace("", None)
    commas = column.str.fullmatch(r"[-+]?\d*,\d+([eE][-+]?\d+)?")
    could_be_thousands = delimiter != ";" and column[commas].str.fullmatch(r"-?[1-9]\d{0,2},\d{3}").all()
    if could_be_thousands or column.str.fullmatch(r"-?\d*\.\d+").any():
        return column
    return column.mask(commas, column.str.replace(",", "."))
