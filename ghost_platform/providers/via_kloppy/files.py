"""Handing files to kloppy: through our opener, checked line by line, and a few minutes at a time.

kloppy is imported inside functions, here and in the readers, because every reader is imported on each load.
"""

import io
import re
import warnings
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd

from ghost_platform.errors import InputError
from ghost_platform.providers.files import open_binary, read_bytes, refuse_doctype
from ghost_platform.providers.reader import RawMatch
from ghost_platform.tracking.match import MatchInfo

Loader = Callable[[io.BytesIO], Any]
"""Makes a kloppy dataset from tracking bytes."""

# kloppy keeps a Python object per player per frame, which comes to gigabytes for a whole match.
_BATCH_LINES = 4000
_FEWEST_LINES = 5


def document(path: Path) -> io.BytesIO:
    """A whole file for kloppy to parse. It would expand XML entities, so those are refused first."""
    content = read_bytes(path).lstrip()
    if not content.startswith((b"{", b"[")):
        refuse_doctype(path)
    return io.BytesIO(content)


def feed(path: Path) -> list[Any]:
    """A document for an argument that takes several. Unwrapped, kloppy would take its lines for files."""
    from kloppy.io import Source

    return [Source(document(path))]


def numbered_lines(path: Path, shape: bytes) -> Iterator[tuple[int, bytes]]:
    """The lines that are not blank. kloppy passes over some damage in silence, so each must fit `shape`."""
    fits = re.compile(shape).fullmatch
    with open_binary(path) as stream:
        for number, written in enumerate(stream, 1):
            if line := written.strip():
                if not fits(line):
                    raise InputError(f"line {number} is cut short or damaged")
                yield number, line


def joined(lines: Iterable[tuple[int, bytes]]) -> io.BytesIO:
    return io.BytesIO(b"\n".join(line for _, line in lines))


def quietly(load: Callable[..., Any], *args: Any, **options: Any) -> Any:
    """Call kloppy without its warnings, which are about an orientation that we settle ourselves."""
    with warnings.catch_warnings(action="ignore"):
        return load(*args, **options)


def info_of(dataset: Any, **facts: Any) -> MatchInfo:
    """A dataset's facts, with those that kloppy leaves out."""
    from ghost_platform.providers.via_kloppy.datasets import dataset_info

    return replace(dataset_info(dataset), **facts)


def raw_match(datasets: Iterable[Any], info: MatchInfo) -> RawMatch:
    """Consecutive parts of one match as one table."""
    from ghost_platform.providers.via_kloppy.datasets import dataset_frames

    parts = [dataset_frames(dataset, info) for dataset in datasets if dataset.records]
    if not parts:
        raise InputError("it holds no frame of any period that the metadata lists")
    return RawMatch(pd.concat(parts, ignore_index=True))


def batches(path: Path, shape: bytes, load: Loader) -> Iterator[Any]:
    """Datasets from a file in which each line is a frame that stands alone."""
    lines = numbered_lines(path, shape)
    batch = list(islice(lines, _BATCH_LINES))
    while batch:
        following = list(islice(lines, _BATCH_LINES))
        if len(following) < _FEWEST_LINES:  # too few for kloppy to find the frame rate
            batch, following = batch + following, []
        try:
            yield load(joined(batch))
        except Exception as error:
            raise InputError(
                f"line {_first_bad_line(batch, load)} cannot be read ({error!r:.200})"
            ) from error
        batch = following


def _first_bad_line(batch: list[tuple[int, bytes]], load: Loader) -> int:
    """Bisect for the shortest start of the batch that fails."""
    good, bad = 0, len(batch)
    while bad - good > 1:
        middle = (good + bad) // 2
        try:
            load(joined(batch[:middle] * (1 if middle >= _FEWEST_LINES else _FEWEST_LINES)))
            good = middle
        except ZeroDivisionError:  # one line, repeated, has no frame rate but is otherwise sound
            good = middle
        except Exception:
            bad = middle
    return batch[bad - 1][0]
