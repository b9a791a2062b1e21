"""What the data folder holds: each match's id, week and content, and the files that cannot be read."""

from collections import defaultdict
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path

from pydantic import Field, TypeAdapter

from ghost_platform.errors import InputError
from ghost_platform.orchestration.factory.pipeline import DataFolder
from ghost_platform.orchestration.soccer import stored
from ghost_platform.providers.discovery import find_matches
from ghost_platform.providers.source import MatchSource
from ghost_platform.storage.code import code_version
from ghost_platform.storage.keys import digest, listing_key
from ghost_platform.storage.warehouse import Warehouse


class MatchFolder(DataFolder):
    """Where the matches are."""

    competition: list[str] = Field(default=[], description="Take only these competitions, by name or id.")
    season: list[str] = Field(default=[], description="Take only these seasons, by name or id.")


@dataclass(frozen=True)
class Identity:
    """`content` stands for a match's bytes and facts, wherever its files lie."""

    match_id: str
    week: str
    simulated: bool
    content: str


_IDENTITIES = TypeAdapter(dict[str, Identity])


@dataclass(frozen=True)
class Arrival(Identity):
    """A match in the data folder. `key` stands for its content and the code that reads it."""

    source: MatchSource
    listing: str
    key: str


@dataclass(frozen=True)
class Inventory:
    """The matches of a folder by id, and what is wrong with the others."""

    arrivals: dict[str, Arrival] = field(default_factory=dict)
    refused: list[tuple[MatchSource, str]] = field(default_factory=list)

    def refuse(self, source: MatchSource, cause: object) -> None:
        self.refused.append((source, naming(source, cause)))


def take_inventory(warehouse: Warehouse, folder: MatchFolder) -> Inventory:
    """Look over a folder. Only the files that were touched since the last look are read."""
    inventory, found = Inventory(), []
    note, before, now = warehouse.root / "sources" / f"{digest(folder.model_dump())}.json", {}, {}
    with suppress(OSError, ValueError):
        before = _IDENTITIES.validate_json(note.read_bytes())
    for source in sources_in(warehouse, folder):
        try:
            listing, code = listing_of(source), reader_code(source)
            known = now[digest(listing, code)] = before.get(digest(listing, code)) or _identify(source)
            found.append(
                Arrival(**asdict(known), source=source, listing=listing, key=digest(known.content, code))
            )
        except (InputError, OSError) as error:
            inventory.refuse(source, error)
    if now != before:
        with warehouse.staged(note) as draft:
            draft.write_bytes(_IDENTITIES.dump_json(now))
    if not found:
        return inventory

    # In a mixed folder it is the simulated matches that are refused, unless the warehouse holds such.
    kinds = {arrival.simulated for arrival in found}
    warehouse.admit(kinds == {True} if len(kinds) == 1 else bool(warehouse.simulated))
    manifest, copies = warehouse.manifest, defaultdict(list)
    for arrival in found:
        if arrival.simulated != manifest.simulated:
            inventory.refuse(arrival.source, "simulated and real matches are never mixed in a warehouse.")
        elif manifest.removed.get(arrival.match_id) != arrival.content:
            copies[arrival.match_id].append(arrival)
    for match_id, twins in copies.items():
        if len({twin.content for twin in twins}) == 1:
            inventory.arrivals[match_id] = twins[0]
            continue
        names = " and ".join(twin.source.name for twin in twins)
        inventory.refuse(twins[0].source, f"{names} differ, but have one id, {match_id}. Keep only one.")
    return inventory


def sources_in(warehouse: Warehouse, folder: MatchFolder) -> list[MatchSource]:
    """The matches in a folder, less anything in the warehouse, which may lie inside it."""
    path = Path(folder.data_dir).expanduser().resolve()
    sources = find_matches(path, folder.competition, folder.season) if path.is_dir() else []
    if path.is_relative_to(warehouse.root):
        return sources
    return [s for s in sources if not any(file.is_relative_to(warehouse.root) for file in s.files)]


def listing_of(source: MatchSource) -> str:
    return listing_key([*source.files, *source.shared_files])


def reader_code(source: MatchSource) -> str:
    """The version of one provider's reader, and of what every match goes through."""
    return code_version(source.reader.read.__module__, MatchSource.__module__, stored.__name__)


def naming(source: MatchSource, error: object) -> str:
    """An error's message, with the match named if the message does not name it."""
    return str(error) if source.name in str(error) else f"{source.name}: {error}"


def _identify(source: MatchSource) -> Identity:
    info = source.read_info()
    # Facts can come from a file's name or from a list of matches, so the bytes alone are not the match.
    facts = info.match_id, str(info.kickoff), info.competition, info.season, info.round, dict(info.team_names)
    return Identity(
        info.match_id, source.read_week(), info.simulated, digest(digest(source.fingerprints()), facts)
    )
