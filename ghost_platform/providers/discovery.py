"""Find the matches in a folder: a folder per match, or flat folders under the provider's own file names."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from importlib import import_module
from itertools import combinations
from pathlib import Path

from ghost_platform.errors import InputError
from ghost_platform.providers import frames
from ghost_platform.providers.reader import Reader
from ghost_platform.providers.scanning import UNREADABLE, Found, scan
from ghost_platform.providers.source import MATCH_JSON, MatchSource

# Modules of this package that define a `READER`. The first to recognise a file gets it.
READERS = [
    "native.sportec",
    "native.skillcorner",
    "native.gradient",
    "via_kloppy.metrica",
    "via_kloppy.tracab",
    "via_kloppy.second_spectrum",
    "via_kloppy.stats_perform",
    "via_kloppy.signality",
    "native.hawkeye",
    "frames",
]


@dataclass(eq=False)
class _Group:
    """The files of one match. The first is its tracking, unless that is missing."""

    files: list[Found]
    alone: bool = field(default=True, init=False)

    @property
    def lead(self) -> Found:
        return self.files[0]

    def accepts(self, found: Found) -> bool:
        """False for another provider's file, and where each name holds an id that the other lacks."""
        differ = found.ids - self.lead.ids and self.lead.ids - found.ids
        return found.reader in (None, self.lead.reader) and not differ

    def likeness(self, found: Found) -> int:
        return len(self.lead.words & found.words)

    def shed(self) -> list[Found]:
        """Give up each file that has a rival for its role with a name more like the tracking's."""
        files = self.files
        self.files = [
            file
            for file in files
            if file.role == "tracking"
            or all(self.likeness(rival) <= self.likeness(file) for rival in files if rival.role == file.role)
        ]
        return [file for file in files if file not in self.files]


def find_matches(path: str | Path) -> list[MatchSource]:
    """The matches under a folder or in an archive, or the one that a file belongs to, in order of name.

    Only the start of each file is read. A match with a missing or damaged file is listed too, and raises
    an `InputError` when it is read.
    """
    path = Path(path).expanduser()
    if not path.exists():
        raise InputError(f"{path}: there is no such file or folder")
    readers: list[Reader] = [import_module(f"{__package__}.{module}").READER for module in READERS]
    root = path if path.is_dir() else path.parent
    found = list(scan(root, readers, recursive=path.is_dir()))
    if path.suffix.lower() in (".parquet", ".csv") and path.is_file() and all(f.path != path for f in found):
        found.append(Found(path, "tracking", frames.READER))

    groups = _group_tracking([file for file in found if file.role == "tracking"])
    strays = _attach(groups, [file for file in found if file.role != "tracking"])
    sources = [_source(group, root) for group in groups + _group_strays(strays)]
    return sorted((s for s in sources if path.is_dir() or path in s.files), key=lambda source: source.name)


def require_matches(path: str | Path) -> list[MatchSource]:
    """As `find_matches`, but finding none is an error."""
    if found := find_matches(path):
        return found
    raise InputError(f"{path}: found no frames table, and no tracking of a known provider")


def _group_tracking(files: list[Found]) -> list[_Group]:
    groups: dict[object, _Group] = {}
    for file in files:
        key: object = file.path
        if file.reader and file.reader.split:
            key = (file.path.parent, file.reader.provider, file.reader.split(file.path.name.lower()))
        groups.setdefault(key, _Group([])).files.append(file)
    per_folder = Counter(group.lead.path.parent for group in groups.values())
    for group in groups.values():
        group.alone = per_folder[group.lead.path.parent] == 1
    return list(groups.values())


def _attach(groups: list[_Group], companions: list[Found]) -> list[Found]:
    """Give each file to the match whose name is most like its own. Returns those that fit none."""
    by_folder: defaultdict[Path, list[_Group]] = defaultdict(list)
    for group in groups:
        by_folder[group.lead.path.parent].append(group)
    strays, libraries = [], set()
    for file in companions:
        folder = file.path.parent
        if folder in by_folder:
            candidates = by_folder[folder]
        else:
            # Some downloads keep every match's rosters in one folder and its tracking in another.
            candidates = [group for group in groups if group.lead.ids & file.ids]
        likeness = {group: group.likeness(file) for group in candidates if group.accepts(file)}
        most = max(likeness.values(), default=0)
        best = [group for group, shared in likeness.items() if shared == most]
        # Tracking that was delivered in two formats under one name shares its other files.
        if len({(group.lead.path.parent, group.lead.words) for group in best}) == 1:
            for group in best:
                group.files.append(file)
            if folder not in by_folder:
                libraries.add(folder)
        else:
            strays.append(file)
    strays += [file for group in groups for file in group.shed()]
    return [file for file in strays if file.path.parent not in libraries]


def _group_strays(strays: list[Found]) -> list[_Group]:
    """Files that show a match to be missing its tracking, so that it fails aloud instead of vanishing."""
    groups: dict[object, _Group] = {}
    for file in strays:
        if file.role in (UNREADABLE, MATCH_JSON) or (file.reader and file.role in file.reader.needs):
            groups.setdefault((file.path.parent, file.ids), _Group([])).files.append(file)
    for group in groups.values():
        group.alone = False
    return list(groups.values())


def _source(group: _Group, root: Path) -> MatchSource:
    lead = group.lead
    roles: defaultdict[str, list[Path]] = defaultdict(list)
    for file in sorted(group.files, key=lambda file: _natural_order(file.path.name)):
        roles[file.role].append(file.path)
    problem = next((file.problem for file in group.files if file.problem), None)
    if lead.role != "tracking" and not problem:
        problem = (
            f"{lead.path}: found no tracking file that goes with it. It is missing or in an unknown "
            "format, or the folder holds several matches and this name carries none of their ids"
        )
    problem = problem or _rivalry(group)
    place = lead.path.parent if group.alone else lead.path
    own_id = max(sorted(lead.ids), key=len, default=None)
    fallback_id = place.resolve().name.removesuffix(".zip") if group.alone else own_id or place.stem
    name = place.resolve().name if place == root else place.relative_to(root).as_posix()
    reader = next((file.reader for file in group.files if file.reader), frames.READER)
    return MatchSource(reader, name, dict(roles), fallback_id, problem)


def _rivalry(group: _Group) -> str | None:
    """The message for two files of one type that fit a role equally well."""
    for first, second in combinations([file for file in group.files if file.role != "tracking"], 2):
        if (first.role, first.path.suffixes) == (second.role, second.path.suffixes):
            return (
                f"{group.lead.path}: its {first.role} could be {first.path.name} or {second.path.name}; "
                "move the other away, or put the match's id in the names"
            )
    return None


def _natural_order(name: str) -> str:
    """A key by which minute 9 comes before minute 10."""
    return re.sub(r"\d+", lambda number: number[0].zfill(12), name)
