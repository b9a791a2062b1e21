"""Find the matches in a folder: a folder per match, or flat folders under the provider's own file names."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from importlib import import_module
from itertools import combinations
from os.path import commonpath, relpath
from pathlib import Path

from ghost_platform.errors import InputError
from ghost_platform.providers import frames
from ghost_platform.providers.reader import SEASON_LIST, Reader
from ghost_platform.providers.scanning import UNREADABLE, UNUSED, Found, ids_in, scan
from ghost_platform.providers.selection import Choice, select
from ghost_platform.providers.source import EVENTS_CSV, MATCH_JSON, MatchSource

# Modules of this package that define a `READER`. The first to recognise a file gets it.
READERS = [
    "statsbomb.reader",
    "native.sportec",
    "native.skillcorner",
    "native.gradient",
    "via_kloppy.metrica",
    "native.tracab",
    "native.second_spectrum",
    "native.stats_perform",
    "native.signality",
    "native.hawkeye",
    "frames",
]


@dataclass(eq=False)
class _Group:
    """The files of one match. The first is its tracking, unless that is missing."""

    files: list[Found]
    alone: bool = field(default=True, init=False)
    notes: list[str] = field(default_factory=list, init=False)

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

    def set_aside(self, file: Found, why: str | None) -> None:
        self.notes.append(f"{self._relative(file)} was not read: {why}")

    def drop_copies(self) -> None:
        """Downloads keep old versions of a file in folders beneath it, and browsers add "(1)" to its name."""
        for file in [file for file in self.files if file.role != "tracking"]:
            for used in (other for other in self.files if other.role == file.role and other is not file):
                is_deeper = used.path.name == file.path.name and used.path.parent in file.path.parent.parents
                if is_deeper or (
                    used.path.name in (EVENTS_CSV, MATCH_JSON) and used.path.name != file.path.name
                ):
                    self.files.remove(file)
                    self.set_aside(file, f"it is taken for another version of {self._relative(used)}")
                    break

    def _relative(self, file: Found) -> str:
        return relpath(file.path, self.lead.path.parent)


def find_matches(path: str | Path, competition: Choice = (), season: Choice = ()) -> list[MatchSource]:
    """The matches under a folder or in an archive, or the one that a file belongs to, in order of name.

    Only the start of each file is read. A match with a missing or damaged file is listed too, and raises
    an `InputError` when it is read.

    Args:
        competition: Take only this one, or these, by name or id.
        season: Likewise.
    """
    path = Path(path).expanduser()
    if not path.exists():
        raise InputError(f"{path}: there is no such file or folder")
    readers: list[Reader] = [import_module(f"{__package__}.{module}").READER for module in READERS]
    root = path if path.is_dir() else path.parent
    ids = frozenset() if path.is_dir() or path.suffix.lower() == ".zip" else ids_in(path.name)
    found = list(scan(root, readers, recursive=path.is_dir(), ids=ids))
    found += _in_sibling_folders(root, readers, ids) if found else []
    unused, found = [f for f in found if f.role == UNUSED], [f for f in found if f.role != UNUSED]
    if path.suffix.lower() in (".parquet", ".csv") and path.is_file() and all(f.path != path for f in found):
        found.append(Found(path, "tracking", frames.READER))
        unused = [file for file in unused if file.path != path]

    groups = _group_tracking([file for file in found if file.role == "tracking"])
    index = _Index(groups)
    strays = _attach(index, [file for file in found if file.role not in ("tracking", SEASON_LIST)])
    strays += _note_unused(index, unused + [file for file in strays if file.role == EVENTS_CSV])
    strays += _attach_season_lists(groups, [file for file in found if file.role == SEASON_LIST])
    sources = [
        _source(group, root)
        for group in groups + _group_strays(strays)
        if any(file.path.is_relative_to(path) for file in group.files)
    ]
    sources.sort(key=lambda source: source.name)
    return _selected(sources, competition, season) if competition or season else sources


def require_matches(path: str | Path, competition: Choice = (), season: Choice = ()) -> list[MatchSource]:
    """As `find_matches`, but finding none is an error."""
    if found := find_matches(path, competition, season):
        return found
    raise InputError(f"{path}: found no frames table, and no tracking of a known provider")


def _selected(sources: list[MatchSource], competition: Choice, season: Choice) -> list[MatchSource]:
    """A match whose facts cannot be read might be one of those wanted, so it stays, to fail aloud."""
    described, unreadable = [], []
    for source in sources:
        try:
            described.append((source, source.read_info()))
        except InputError:
            unreadable.append(source)
    return sorted(select(described, competition, season) + unreadable, key=lambda source: source.name)


def _in_sibling_folders(root: Path, readers: list[Reader], ids: frozenset[str]) -> list[Found]:
    """Where `root` is one of a download's folders for a kind of file, the files of the others."""
    own = root.resolve().name
    kinds = {name for reader in readers if own.lower() in reader.folders for name in reader.folders}
    if not kinds:
        return []
    parent = root.parent if root.name == own else root / ".."
    siblings = [each for each in sorted(parent.iterdir()) if each.name.lower() in kinds - {own.lower()}]
    # A season's list of matches is named for the season.
    return [
        file
        for folder in siblings
        for file in scan(folder, readers, ids=frozenset() if folder.name.lower() == "matches" else ids)
    ]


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


class _Index:
    """The matches that a file could belong to, found without trying each."""

    def __init__(self, groups: list[_Group]) -> None:
        self.groups = groups
        self.by_folder: dict[Path, list[_Group]] = {}
        self._by_id: defaultdict[object, list[_Group]] = defaultdict(list)
        for group in groups:
            self.by_folder.setdefault(group.lead.path.parent, []).append(group)
            for key in group.lead.ids or [group.lead.path.parent]:
                self._by_id[key].append(group)

    def candidates(self, file: Found) -> list[_Group]:
        folder, namesakes = (
            file.path.parent,
            [group for word in sorted(file.ids) for group in self._by_id[word]],
        )
        if folder not in self.by_folder:
            # Some downloads keep every match's rosters in one folder and its tracking in another.
            return namesakes
        if not file.ids:
            return self.by_folder[folder]
        return [group for group in namesakes if group.lead.path.parent == folder] + self._by_id[folder]


def _attach(index: _Index, companions: list[Found]) -> list[Found]:
    """Give each file to the match whose name is most like its own. Returns those that fit none."""
    strays, libraries = [], set()
    for file in companions:
        folder, candidates = file.path.parent, index.candidates(file)
        likeness = {group: group.likeness(file) for group in candidates if group.accepts(file)}
        most = max(likeness.values(), default=0)
        best = [group for group, shared in likeness.items() if shared == most]
        # Tracking that was delivered in two formats under one name shares its other files.
        if len({(group.lead.path.parent, group.lead.words) for group in best}) == 1:
            for group in best:
                group.files.append(file)
            if folder not in index.by_folder:
                libraries.add(folder)
        else:
            strays.append(file)
    for group in index.groups:
        strays += group.shed()
        group.drop_copies()
    return [file for file in strays if file.path.parent not in libraries]


def _note_unused(index: _Index, files: list[Found]) -> list[Found]:
    """Tell each match of the files that look like its own. Returns those that look like a lost match."""
    lost = []
    for file in files:
        owners = [group for group in dict.fromkeys(index.candidates(file)) if group.accepts(file)]
        for group in owners:
            group.set_aside(file, file.problem or "its name does not say which match of the folder it is of")
        # Named like the tracking beside it but for the id, it is one more match.
        beside = index.by_folder.get(file.path.parent, [])[:1]
        if not owners and any(
            (group.lead.words - group.lead.ids, group.lead.path.suffix)
            == (file.words - file.ids, file.path.suffix)
            for group in beside
        ):
            lost.append(Found(file.path, UNREADABLE, problem=f"{file.path}: it is empty, or {file.problem}"))
    return lost


def _attach_season_lists(groups: list[_Group], lists: list[Found]) -> list[Found]:
    """Give each match the nearest file that lists it. Returns the files that cannot be read."""
    listing: defaultdict[tuple[str, str], list[Found]] = defaultdict(list)
    unreadable = []
    for file in lists:
        assert file.reader
        try:
            for match_id in file.reader.listed(file.path):
                listing[file.reader.provider, match_id].append(file)
        except InputError as error:
            unreadable.append(Found(file.path, UNREADABLE, problem=str(error)))
    for group in groups:
        path, reader = group.lead.path, group.lead.reader or frames.READER
        if files := [file for each in reader.possible_ids(path) for file in listing[reader.provider, each]]:
            group.files.append(max(files, key=lambda file: len(commonpath([file.path, path]))))
    return unreadable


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
    name = place.resolve().name if place == root else Path(relpath(place, root)).as_posix()
    reader = next((file.reader for file in group.files if file.reader), frames.READER)
    return MatchSource(reader, name, dict(roles), fallback_id, problem, tuple(group.notes))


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
