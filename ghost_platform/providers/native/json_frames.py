"""Tracking files that hold one JSON object per frame, as lines or as one array, parsed by DuckDB."""

import glob
import json
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ghost_platform.errors import InputError
from ghost_platform.providers.files import plain_path
from ghost_platform.providers.native.feeds import Sightings


def read_json_frames(path: Path, columns: Mapping[str, str], key: str) -> pa.Table:
    """The wanted `columns` (name to DuckDB type) of every frame, each of which must have a `key`.

    DuckDB casts each value to its type, so an id may be written as 7, 7.0 or "7".
    """
    import duckdb

    offline: dict[str, Any] = {"autoinstall_known_extensions": False, "autoload_known_extensions": False}
    with plain_path(path) as plain, duckdb.connect(config=offline) as connection:
        with plain.open("rb") as file:
            is_array = file.read(2**16).lstrip().startswith(b"[")
        connection.execute("SET enable_progress_bar = false")
        try:
            table = connection.read_json(
                glob.escape(str(plain.absolute())),
                columns=dict(columns),
                format="array" if is_array else "newline_delimited",
                compression="none",
                hive_partitioning=False,
            ).to_arrow_table()
        except (duckdb.InvalidInputException, duckdb.ConversionException) as error:
            # DuckDB's line number is that of the value within a batch of nested lists, so it is not shown.
            cause = f"a value has the wrong type ({str(error).splitlines()[0].split(': ', 2)[-1]})"
            raise InputError(_first_fault(plain, is_array, columns, key) or cause) from error
        if table[key].null_count or not len(table):
            raise InputError(_first_fault(plain, is_array, columns, key) or "there are no frames")
    return table


def _first_fault(path: Path, is_array: bool, columns: Mapping[str, str], key: str) -> str | None:
    """Find the fault again with Python's parser, which counts lines as an editor does."""
    declared = ", ".join(f"{name} {kind}" for name, kind in columns.items())
    numeric = set(re.findall(r"(\w+) (?:FLOAT|DOUBLE|\w*INT(?:EGER)?)(?![\w\[])", declared))

    def checked(fields: dict[str, Any]) -> dict[str, Any]:
        for name in numeric & fields.keys():
            try:
                float(0 if fields[name] is None else fields[name])
            except TypeError, ValueError:
                raise InputError(f"{name} is '{str(fields[name])[:60]}', expected a number") from None
        return fields

    with path.open(encoding="utf-8", errors="replace") as file:
        for number, text in enumerate([file.read()] if is_array else file, start=1):
            try:
                content = json.loads(text.rstrip(), object_hook=checked) if text.strip() else {key: 0}
            except json.JSONDecodeError as error:
                is_last = error.msg.startswith("Unterminated") or error.pos >= len(text.rstrip()) - 8
                hint = "; the file looks cut short" if is_last and not file.read(1) else ""
                place = f"line {number + error.lineno - 1}, column {error.colno}"
                return f"{place} is not valid JSON ({error.msg.removesuffix(' at')}){hint}"
            except InputError as error:
                return str(error) if is_array else f"line {number}: {error}"
            except RecursionError:
                return f"line {number} is nested too deeply to be a frame"
            for count, frame in enumerate(content if is_array else [content], start=1):
                if not isinstance(frame, dict) or frame.get(key) is None:
                    place = f"entry {count}" if is_array else f"line {number}"
                    return f"{place} is not a frame: it has no {key}"
    return None


def places_of_frames(
    period: np.ndarray, number: np.ndarray, time: np.ndarray
) -> tuple[np.ndarray, dict[str, int]]:
    """Each record's position, or -1 if it repeats a frame or is outside play; and counts of those."""
    outside = np.isnan(period) | np.isnan(time)
    repeated = pd.DataFrame({"period": period, "number": number}).duplicated().to_numpy() & ~outside
    dropped = {"frame_outside_periods": int(outside.sum()), "duplicate_frame": int(repeated.sum())}
    return np.where(outside | repeated, -1, np.arange(len(period), dtype=np.int32)), dropped


def unnest(lists: pa.ChunkedArray, places: np.ndarray) -> tuple[np.ndarray, pa.ChunkedArray]:
    """The entries of each record's list, each with the place of its record."""
    return np.repeat(places, pc.list_value_length(lists).fill_null(0).to_numpy()), pc.list_flatten(lists)


def sightings(
    frame: np.ndarray, member: np.ndarray, objects: pa.ChunkedArray, seen: pa.ChunkedArray
) -> Sightings:
    """From structs with `x`, `y` and perhaps `z`, and whether each was `seen`, which may be null."""
    x, y = (pc.struct_field(objects, axis).to_numpy() for axis in "xy")
    z = pc.struct_field(objects, "z").to_numpy() if "z" in objects.type.names else np.nan
    return Sightings(frame, member, x, y, z, seen.cast(pa.int8()).fill_null(-1).to_numpy())


def positions_in(keys: pa.ChunkedArray, known: Sequence[object]) -> np.ndarray:
    """Where each key stands in `known`; -1 if it is null or not there."""
    return pc.index_in(keys, pa.array(known, keys.type), skip_nulls=True).fill_null(-1).to_numpy()
