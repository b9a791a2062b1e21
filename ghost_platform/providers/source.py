"""One match on disk: its files, and how to get its facts and its frames from them."""

from dataclasses import dataclass, replace
from pathlib import Path

from ghost_platform.errors import InputError
from ghost_platform.providers.files import FileError, naming, on_disk
from ghost_platform.providers.frames import read_events_csv
from ghost_platform.providers.match_json import apply_match_json
from ghost_platform.providers.reader import Files, Reader
from ghost_platform.tracking.assembly import build_match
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
    """

    reader: Reader
    name: str
    roles: Files
    fallback_id: str = ""
    problem: str | None = None

    @property
    def provider(self) -> str:
        return self.reader.provider

    @property
    def files(self) -> tuple[Path, ...]:
        """Every file on disk that the match is read from."""
        return tuple(sorted({on_disk(path) for paths in self.roles.values() for path in paths}))

    def read_info(self) -> MatchInfo:
        """The match's facts, without parsing its tracking."""
        if self.problem:
            raise FileError(self.problem)
        tracking = self.roles["tracking"][0]
        if missing := [words for role, words in self.reader.needs.items() if role not in self.roles]:
            raise FileError(f"{tracking}: this {self.provider} match needs {' and '.join(missing)} beside it")
        with naming(origin := self.roles.get("metadata", [tracking])[0]):
            info = replace(self.reader.read_info(self.roles), provider=self.provider)
        for origin in self.roles.get(MATCH_JSON, ()):
            info = apply_match_json(info, origin)
        with naming(origin):
            check_pitch(info.pitch_length, info.pitch_width)
        return replace(info, match_id=info.match_id or self.fallback_id)

    def read_week(self) -> str:
        """The match week, which is the one thing that needs a date."""
        kickoff = self.read_info().kickoff
        if kickoff is None:
            raise FileError(
                f"{self.roles['tracking'][0]}: the match has no date, so it has no week. Put "
                '{"kickoff": "2025-03-07T19:30:00Z"} in a match.json beside it '
                f"({self.fallback_id}.match.json in a folder of several matches)"
            )
        return match_week(kickoff)

    def load(self) -> Match:
        info = self.read_info()
        with naming(self.roles["tracking"][0]):
            raw = self.reader.read(self.roles, info)
            own_events = self.roles.get(EVENTS_CSV)
            try:
                return build_match(
                    info,
                    raw.frames,
                    read_events_csv(own_events[0]) if own_events else raw.events,
                    declared_ends=raw.declared_ends,
                    dropped=raw.dropped,
                    notes=raw.notes,
                )
            except EventsError as error:
                if paths := own_events or self.roles.get("events"):
                    raise FileError(f"{paths[0]}: {error}") from error
                raise InputError(f"its events: {error}") from error
