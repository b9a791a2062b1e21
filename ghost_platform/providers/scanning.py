"""Walk a folder, archives included, and ask the readers what each file is."""

import os
import re
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PurePosixPath

from ghost_platform.errors import InputError
from ghost_platform.providers.csv_tables import column_name
from ghost_platform.providers.files import COMPRESSION_SUFFIXES, open_archive, open_binary, zip_members
from ghost_platform.providers.frames import TEXT_SUFFIXES
from ghost_platform.providers.reader import Reader
from ghost_platform.providers.source import EVENTS_CSV, MATCH_JSON

UNREADABLE, UNUSED = "unreadable", "unused"
_SHEET_SUFFIXES = (".xlsx", ".xls", ".xlsm", ".ods", ".numbers")
_EXPECTED = r"(events?|tracking)( data)?|match(es)?|frames|line.?ups?|rosters?|meta(data)?|three.sixty"
_OUR_FACTS = r'\s*\{.*"(match.?id|kickoff|goalkeepers|pitch.?(length|width))"\s*:'
_DATA_SUFFIXES = (*TEXT_SUFFIXES, ".parquet", ".json", ".jsonl", ".xml", ".dat", ".ball", ".centroids")
_HEAD_BYTES = 2**15


@dataclass(frozen=True, eq=False)
class Found:
    """A file with a role. One that has no `reader` can belong to a match of any provider.

    `problem` says why it is `UNREADABLE` or `UNUSED`.
    """

    path: Path
    role: str
    reader: Reader | None = None
    problem: str | None = None

    @cached_property
    def words(self) -> frozenset[str]:
        return _words(self.path.name)

    @cached_property
    def ids(self) -> frozenset[str]:
        return ids_in(self.path.name)


def _words(name: str) -> frozenset[str]:
    return frozenset(re.findall(r"[^\W_]+", _unpacked_name(name).rpartition(".")[0]))


def ids_in(name: str) -> frozenset[str]:
    """The words of a file's name that could be a match's id."""
    words = _words(name)
    return frozenset(
        w for w in words if (len(w) > 3 or (len(words) == 1 and w.isdigit())) and re.search(r"\d", w)
    )


def scan(
    folder: Path, readers: Sequence[Reader], *, recursive: bool = True, ids: frozenset[str] = frozenset()
) -> Iterator[Found]:
    """Every file under `folder` that has a role, in order of name, but those named for other `ids`."""
    visited = set()
    for parent, folders, names in os.walk(folder, followlinks=True):
        # A warehouse holds frames of its own, and a link can lead back to a folder already seen.
        real = Path(parent).resolve()
        skip = real in visited or ("ghost.duckdb" in names and Path(parent) != folder)
        visited.add(real)
        folders[:] = sorted(filter(_is_visible, folders)) if recursive and not skip else []
        # A download that has been unpacked beside itself is read once.
        packed = {name + suffix for name in names for suffix in COMPRESSION_SUFFIXES}
        for name in sorted(filter(_is_visible, [] if skip else set(names) - packed)):
            if ids and ids - ids_in(name) and ids_in(name) - ids and "matches" not in name.lower():
                continue
            for path, unpacked_name in _contents(Path(parent, name)):
                if found := _recognise(path, unpacked_name, readers):
                    yield found


def _is_visible(name: str) -> bool:
    return not name.startswith((".", "__MACOSX", "~$"))


def _unpacked_name(name: str) -> str:
    path = PurePosixPath(name.lower())
    return path.stem if path.suffix in COMPRESSION_SUFFIXES else path.name


def _contents(path: Path) -> list[tuple[Path, str]]:
    """An archive of several files is a folder; an archive of one is that file, compressed."""
    if path.suffix.lower() != ".zip":
        return [(path, _unpacked_name(path.name))]
    with suppress(zipfile.BadZipFile, OSError):
        members = sorted(zip_members(open_archive(path)))
        return [(path / name if len(members) > 1 else path, _unpacked_name(name)) for name in members]
    return [(path, path.name.lower())]


def _recognise(path: Path, name: str, readers: Sequence[Reader]) -> Found | None:
    if not name.endswith((*_DATA_SUFFIXES, ".zip")) or path.is_fifo():
        is_sheet = name.endswith(_SHEET_SUFFIXES)
        return _unrecognised(path, name, "spreadsheets are not read; save it as CSV") if is_sheet else None
    try:
        with open_binary(path) as stream:
            head = stream.read(_HEAD_BYTES).decode(errors="replace")
    except InputError as error:
        return Found(path, UNREADABLE, problem=str(error))
    # SkillCorner's and StatsBomb's match files can have the same name as ours, but not our keys.
    has_our_keys = re.search(r'"(match_id|kickoff|goalkeepers)"\s*:', head) and '"match_date"' not in head
    if name.endswith("match.json") and has_our_keys:
        return Found(path, MATCH_JSON)
    for reader in readers:
        if role := reader.recognise(name, head):
            return Found(path, role, reader)
    is_renamed = re.fullmatch(r".*match.*\.json", name) and re.match(
        _OUR_FACTS, head, re.IGNORECASE | re.DOTALL
    )
    if is_renamed or re.fullmatch(r"(.*\.)?match\.json", name):
        return Found(path, MATCH_JSON)
    # Any other export of events that lies in the folder is none of ours.
    stem = re.sub(r"(?<=events)([\W_\d]|copy)+$", "", Path(name).stem)
    is_ours = Path(name).stem == "events" or (stem.endswith("events") and "time_seconds" in column_name(head))
    if is_ours and name.endswith(TEXT_SUFFIXES):
        return Found(path, EVENTS_CSV)
    return _unrecognised(path, name, "its name and content are of no format that is known")


def _unrecognised(path: Path, name: str, why: str) -> Found | None:
    """A file that its name or its folder's makes one of a match's, so that the user expects it to be read."""
    is_expected = re.search(_EXPECTED, name) or (
        ids_in(name) and re.fullmatch(_EXPECTED, path.parent.name.lower())
    )
    return Found(path, UNUSED, problem=why) if is_expected else None
