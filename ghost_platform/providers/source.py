"""One match on disk: its files, and how to get its facts and its frames from them."""

from dataclasses import dataclass, replace
from pathlib import Path

from ghost_platform.errors import InputError
from ghost_platform.providers.files import FileError, fingerprint, naming, on_disk
from ghost_platform.providers.frames import read_events_csv
from ghost_platform.providers.match_json import apply_match_json, unread_keys
from ghost_platform.providers.reader import SEASON_LIST, Files, Reader
from ghost_platform.tracking.events import EventsError
from ghost_platform.tracking.geometry import check_pitch
from ghost_platform.tracking.match import Match, MatchInfo
from ghost_platform.tracking.weeks import match_week

# Roles that can go with the tracking of any provider.
MATCH_JSON = "match.json"
EVENTS_CSV = "events.csv"


@dataclass(frozen=True)
class MatchSource:
    """A match that has been found but not read. Whatever is wrong with it is raised on reading.

    Attributes:
        name: Its folder, or its file in a flat folder, relative to where the search began.
        fallback_id: The match's id if its files give none.
        problem: What the search found to be wrong, starting with the file.
        notes: The files beside it that are not read, and why.
    """

    reader: Reader
    name: str
    roles: Files
    fallback_id: str = ""
    problem: str | None = None
    notes: tuple[str, ...] = ()

    @property
    def provider(self) -> str:
        return self.reader.provider

    @property
    def files(self) -> tuple[Path, ...]:
        """The match's own files on disk."""
        return tuple(sorted(set(map(on_disk, self._own_paths()))))

    def fingerprints(self) -> list[str]:
        """A key for the bytes of each of its own files, which other matches in its archive do not change."""
        return list(map(fingerprint, self._own_paths()))

    def _own_paths(self) -> list[Path]:
        return sorted({path for role, paths in self.roles.items() if role != SEASON_LIST for path in paths})

    @property
    def shared_files(self) -> tuple[Path, ...]:
        """Files that describe other matches too. What they say of this one is in its `MatchInfo`."""
        return tuple(map(on_disk, self.roles.get(SEASON_LIST, ())))

    def read_info(self) -> MatchInfo:
        """The match's facts, without parsing its tracking."""
        if self.problem:
            raise FileError(self.problem)
        tracking = self.roles["tracking"][0]
        if missing := [words for role, words in self.reader.needs.items() if role not in self.roles]:
            raise FileError(f"{tracking}: this {self.provider} match needs {' and '.join(missing)} beside it")
        with naming(origin := self.roles.get("metadata", [tracking])[0]):
            info = replace(self.reader.read_info(self.roles), provider=self.provider, feed=self.provider)
        for origin in self.roles.get(MATCH_JSON, ()):
            info = apply_match_json(info, origin)
        with naming(origin):
            check_pitch(info.pitch_length, info.pitch_width)
        return replace(info, match_id=info.match_id or self.fallback_id)

    def read_week(self) -> str:
        """The match week, which is the one thing that needs a date."""
        kickoff = self.read_info().kickoff
        if kickoff is None:
            listing = "Add the matches file that lists it, or put" if self.provider == "statsbomb" else "Put"
            raise FileError(
                f"{self.roles['tracking'][0]}: the match has no date, so it has no week. {listing} "
                '{"kickoff": "2025-03-07T19:30:00Z"} in a match.json beside it '
                f"({self.fallback_id}.match.json in a folder of several matches)"
            )
        return match_week(kickoff)

    def load(self) -> Match:
        info = self.read_info()
        with naming(self.roles["tracking"][0]):
            raw = self.reader.read(self.roles, info)
            own_events = self.roles.get(EVENTS_CSV)
            unread = [note for path in self.roles.get(MATCH_JSON, ()) for note in unread_keys(path)]
            raw = replace(raw, notes=[*raw.notes, *self.notes, *unread])
            try:
                if own_events:
                    raw = replace(raw, events=read_events_csv(own_events[0], info.match_id))
                return raw.build(info)
            except EventsError as error:
                if paths := own_events or self.roles.get("events"):
                    raise FileError(f"{paths[0]}: {error}") from error
                raise InputError(f"its events: {error}") from error
