"""The frame sets of a DFL positions file, as arrays.

A match has three million `Frame` elements, and building them costs an XML parser ten times what reading
them needs. As delivered they stand one to a line with the same attributes, which makes a table whose
delimiter is the quotation mark. Arrow's CSV reader takes each run of frames that is so regular; lxml parses
the rest of the document, with any run that is not, and so still judges whether the file is well formed.
"""

import mmap
import re
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv

from ghost_platform.errors import InputError
from ghost_platform.providers.files import plain_path, refuse_doctype
from ghost_platform.tracking import columns

MEASURES = ("X", "Y", "Z", "BallPossession", "BallStatus")
FRAME_LINE = re.compile(rb'<Frame((?: \w+="[^"<&\n]*")+) ?/>\r?\n')
FEED_BYTES = 1 << 20


class FrameSet(NamedTuple):
    """One object in one section. `columns` has every one of `MEASURES`, NaN where a frame lacks it."""

    header: Mapping[str, str]
    numbers: np.ndarray
    columns: Mapping[str, np.ndarray]
    first_and_last_time: tuple[str, str]


def read_frame_sets(path: Path) -> list[FrameSet]:
    """Every frame set that has frames, in the file's order."""
    from lxml import etree

    refuse_doctype(path)
    frame_sets = []
    parser = etree.XMLPullParser(("end",), tag="FrameSet", resolve_entities=False)
    with (
        plain_path(path) as plain,
        plain.open("rb") as file,
        mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as document,
    ):
        with ThreadPoolExecutor(pa.cpu_count()) as pool:
            runs = {
                span: pool.submit(lambda at: _read_run(document[at[0] : at[1]]), span)
                for span in _runs(document)
            }
        regular = {span: run for span, future in runs.items() if (run := future.result())}
        try:
            for piece in _without_runs(document, regular):
                parser.feed(piece)
                for _, element in parser.read_events():
                    frame_sets += _frame_sets(element, regular)
                    element.clear()
            parser.close()
        except etree.XMLSyntaxError as error:
            raise InputError(f"it is cut short or damaged ({error.msg})") from error
    if not frame_sets:
        raise InputError(f"{path}: there are no frames")
    return frame_sets


def _runs(document: mmap.mmap) -> Iterator[tuple[int, int]]:
    """From the first frame of each set to the end of its last."""
    end = 0
    while (start := document.find(b"<Frame ", end)) >= 0 and (
        end := document.find(b"</FrameSet", start)
    ) >= 0:
        yield start, document.rfind(b">", start, end) + 1


def _read_run(text: bytes) -> FrameSet | None:
    """A run of frames, or None unless every line has the attributes of the first, with numbers for values."""
    first = FRAME_LINE.match(text)
    names = re.findall(r' (\w+)="[^"]*"', first[1].decode("latin-1")) if first else []
    if not {"N", "T", "X", "Y"} <= set(names) or len(set(names)) < len(names):
        return None
    types = {"N": pa.int64(), "T": pa.binary()} | {name: pa.float32() for name in MEASURES if name in names}
    labels = {f"{name}=": f"{'<Frame ' * (name == names[0])}{name}=" for name in (names[0], *types)} | {
        "/>": "/>"
    }
    try:
        table = csv.read_csv(
            pa.py_buffer(text),
            csv.ReadOptions(
                column_names=[*(c for name in names for c in (f"{name}=", name)), "/>"], use_threads=False
            ),
            csv.ParseOptions(delimiter='"', quote_char=False, ignore_empty_lines=False),
            csv.ConvertOptions(
                column_types=types | dict.fromkeys(labels, pa.binary()),
                include_columns=[*types, *labels],
                null_values=[],
            ),
        )
    except pa.ArrowInvalid:
        return None
    if any(
        seen.strip() != label.encode()
        for name, label in labels.items()
        for seen in table[name].unique().to_pylist()
    ):
        return None
    absent = np.broadcast_to(np.float32("nan"), len(table))
    measures = {name: table[name].to_numpy() if name in types else absent for name in MEASURES}
    first_time, last_time = (table["T"][row].as_py().decode("latin-1") for row in (0, -1))
    return FrameSet({}, table["N"].to_numpy(), measures, (first_time, last_time))


def _without_runs(document: mmap.mmap, runs: Mapping[tuple[int, int], FrameSet]) -> Iterator[bytes]:
    """The document in pieces, with a marker of as many lines in place of each run, so line numbers hold."""
    done = 0
    for start, end in [*runs, (len(document), None)]:
        yield from (document[at : min(at + FEED_BYTES, start)] for at in range(done, start, FEED_BYTES))
        if end is not None:
            yield b"<?run %d %d?>" % (start, end) + b"\n" * (len(runs[start, end].numbers) - 1)
            done = end


def _frame_sets(element: Any, runs: Mapping[tuple[int, int], FrameSet]) -> list[FrameSet]:
    header, found = dict(element.attrib), []
    for marker in element.xpath("processing-instruction('run')"):
        start, end = map(int, marker.text.split())
        found.append(runs[start, end]._replace(header=header))
    if frames := element.findall("Frame"):
        lines = pd.Index([frame.sourceline for frame in frames], name="line")
        table = pd.DataFrame(
            {name: [frame.get(name) for frame in frames] for name in ("N", *MEASURES)}, lines
        )
        measures = {name: columns.numbers(table[name], np.float32) for name in MEASURES}
        times = frames[0].get("T", ""), frames[-1].get("T", "")
        found.append(FrameSet(header, columns.integers(table["N"]), measures, times))
    return found
