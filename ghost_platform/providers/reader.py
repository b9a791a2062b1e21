"""What a provider's module supplies. To add a provider, write one and list it in `discovery.READERS`."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from ghost_platform.tracking.assembly import build_match
from ghost_platform.tracking.match import Match, MatchInfo
from ghost_platform.tracking.sides import name_clubs

Files = Mapping[str, Sequence[Path]]
"""One match's files by role, each role's in order of name. A role with no file is absent."""
SEASON_LIST = "season list"
"""The role of a file that describes many matches."""


@dataclass(frozen=True)
class RawMatch:
    """A match as its files have it, and its `info` where the tracking adds to what was known of it."""

    frames: pd.DataFrame
    events: pd.DataFrame | None = None
    declared_ends: Mapping[tuple[int, str], bool] | None = None
    dropped: Mapping[str, int] = field(default_factory=dict)
    notes: Sequence[str] = ()
    info: MatchInfo | None = None

    def build(self, info: MatchInfo) -> Match:
        match = build_match(
            self.info or info,
            self.frames,
            self.events,
            declared_ends=self.declared_ends,
            dropped=self.dropped,
            notes=self.notes,
        )
        return name_clubs(match)


@dataclass(frozen=True)
class Reader:
    """One provider's format.

    Attributes:
        provider: The name that `MatchInfo.provider` gets.
        recognise: Given a file's lower-case name, less any compression suffix, and the text that it starts
            with: the file's role, or None if it is not this provider's. Each "tracking" file is a match;
            errors in its facts and events are laid at the door of the "metadata" and "events" files.
        read_info: The match's facts, without parsing the tracking. A `match_id` of "" means that the files
            give none. The facts of a match.json are laid over the result.
        read: The tracking and events, in metres from a corner of the pitch that `MatchInfo` describes.
        needs: For each role that a match cannot do without, the words that tell a user which file it is.
        split: Where a match's tracking comes in several files, such as one a team: the part of a lower-case
            file name that they share.
        folders: The lower-case names of its download's folders, where it has one for each kind of file.
        listed: The ids of the matches in a file whose role is `SEASON_LIST`.
        possible_ids: The ids under which such a file might list a tracking file's match.
    """

    provider: str
    recognise: Callable[[str, str], str | None]
    read_info: Callable[[Files], MatchInfo]
    read: Callable[[Files, MatchInfo], RawMatch]
    needs: Mapping[str, str] = field(default_factory=dict)
    split: Callable[[str], str] | None = None
    folders: Collection[str] = ()
    listed: Callable[[Path], Collection[str]] = lambda _: ()
    possible_ids: Callable[[Path], Sequence[str]] = lambda _: ()
