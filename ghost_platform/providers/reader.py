"""What a provider's module supplies. To add a provider, write one and list it in `discovery.READERS`."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from ghost_platform.tracking.match import MatchInfo

Files = Mapping[str, Sequence[Path]]
"""One match's files by role, each role's in order of name. A role with no file is absent."""


@dataclass(frozen=True)
class RawMatch:
    """A match as its files have it: the arguments of `tracking.assembly.build_match`."""

    frames: pd.DataFrame
    events: pd.DataFrame | None = None
    declared_ends: Mapping[tuple[int, str], bool] | None = None
    dropped: Mapping[str, int] = field(default_factory=dict)
    notes: Sequence[str] = ()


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
    """

    provider: str
    recognise: Callable[[str, str], str | None]
    read_info: Callable[[Files], MatchInfo]
    read: Callable[[Files, MatchInfo], RawMatch]
    needs: Mapping[str, str] = field(default_factory=dict)
    split: Callable[[str], str] | None = None
