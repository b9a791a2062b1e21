"""What the data folder holds: each match's id, week and content, and the files that cannot be read."""

import json
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from ghost_platform.errors import InputError
from ghost_platform.providers.discovery import find_matches
from ghost_platform.providers.source import MatchSource
from ghost_platform.storage.keys import code_version, content_key, digest, listing_key
from ghost_platform.storage.warehouse import Warehouse


@dataclass(frozen=True)
class Arrival:
    """A match in the data folder. `key` stands for its bytes and the code that reads them."""

    source: MatchSource
    listing: str
    key: str
    match_id: str
    week: str
    simulated: bool


@dataclass(frozen=True)
class Inventory:
    """The matches of a folder by id, what is wrong with the others, and those others' files."""

    folder: Path
    arrivals: dict[str, Arrival] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)
    refused_files: set[str] = field(default_factory=set)

    def refuse(self, source: MatchSource, cause: object) -> None:
        if (problem := naming(source, cause)) not in self.problems:
            self.problems.append(problem)
        self.refused_files.update(map(str, source.files))


def take_inventory(warehouse: Warehouse, data_dir: str) -> Inventory:
    """Look over a folder. Only the files that were touched since the last look are read."""
    if not data_dir:
        raise InputError("No data folder is set. Give one to `ghost run` or `ghost ui`, or set data_dir.")
    inventory = Inventory(Path(data_dir).expanduser().resolve())
    found = []
    for source in sources_in(warehouse, inventory.folder):
        try:
            found.append(_identify(warehouse, source))
        except (InputError, OSError) as error:
            inventory.refuse(source, error)
    if not found:
        return inventory
    # In a mixed folder it is the simulated matches that are refused, unless the warehouse holds such.
    kinds = {arrival.simulated for arrival in found}
    warehouse.admit(kinds == {True} if len(kinds) == 1 else bool(warehouse.simulated))
    simulated, copies = warehouse.simulated, defaultdict(list)
    for arrival in found:
        if arrival.simulated == simulated:
            copies[arrival.match_id].append(arrival)
        else:
            inventory.refuse(arrival.source, "simulated and real matches are never mixed in a warehouse.")
    for match_id, twins in copies.items():
        if len({twin.key for twin in twins}) == 1:
            inventory.arrivals[match_id] = twins[0]
            continue
        names = " and ".join(twin.source.name for twin in twins)
        for twin in twins:
            inventory.refuse(twin.source, f"{names} differ, but have one id, {match_id}. Keep only one.")
    return inventory


def sources_in(warehouse: Warehouse, folder: Path) -> list[MatchSource]:
    """The matches in a folder, less anything in the warehouse, which may lie inside it."""
    sources = find_matches(folder) if folder.is_dir() else []
    if not folder.is_relative_to(warehouse.root):
        sources = [s for s in sources if not any(path.is_relative_to(warehouse.root) for path in s.files)]
    if not sources:
        # An empty folder is more often a share that is not mounted than a wish to delete every match.
        raise InputError(f"No matches were found in {folder}. `ghost inspect PATH` shows how one is read.")
    return sources


def naming(source: MatchSource, error: object) -> str:
    """An error's message, with the match named if the message does not name it."""
    return str(error) if source.name in str(error) else f"{source.name}: {error}"


def _identify(warehouse: Warehouse, source: MatchSource) -> Arrival:
    listing, code = listing_key(source.files), code_version("providers", "tracking")
    note = warehouse.root / "sources" / f"{digest(sorted(map(str, source.files)))}.json"
    if not warehouse.is_built(note, digest(listing, code)):
        info, week = source.read_info(), source.read_week()
        # The id and the date can come from a file's name, so the bytes alone are not the match.
        key = digest(content_key(source.files), info.match_id, str(info.kickoff), code)
        with warehouse.building(note, digest(listing, code)) as draft:
            draft.write_text(json.dumps([key, info.match_id, week, info.simulated]))
    return Arrival(source, listing, *json.loads(note.read_bytes()))
