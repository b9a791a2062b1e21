"""`load_match`: one match from wherever the user has it."""

import os
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import pandas as pd

from ghost_platform.errors import InputError
from ghost_platform.providers.discovery import require_matches
from ghost_platform.providers.reader import RawMatch
from ghost_platform.tracking.columns import as_table, is_table
from ghost_platform.tracking.ids import normalise_ids
from ghost_platform.tracking.match import Match, MatchInfo

if TYPE_CHECKING:
    from kloppy.domain import Dataset


def load_match(
    source: str | os.PathLike[str] | Match | Dataset | pd.DataFrame,
    *,
    pitch_length: float | None = None,
    pitch_width: float | None = None,
    events: pd.DataFrame | None = None,
) -> Match:
    """Read and validate one match.

    Args:
        source: A match's folder or zip archive, in any provider's format; any one of its files, in a folder
            that holds several matches; a kloppy dataset, of tracking or of StatsBomb's events; or a frames
            table of pandas, polars or Arrow. A `Match` is returned as it is.
        pitch_length: Of a frames table, as are `pitch_width` and `events`. The default is 105 x 68 m.

    Raises:
        InputError: With the file and the cause, if the match cannot be used as it is.
    """
    if is_table(source):
        return _from_table(as_table(source, "frames"), pitch_length, pitch_width, events)
    if any(given is not None for given in (pitch_length, pitch_width, events)):
        raise InputError(
            "a pitch size and events go with a frames table; beside files, use match.json and events.csv"
        )
    if isinstance(source, Match):
        return source
    if not isinstance(source, str | os.PathLike):
        from ghost_platform.providers.via_kloppy.datasets import match_from_dataset

        return match_from_dataset(source)
    found = require_matches(os.fspath(source))
    if len(found) > 1:
        for broken in (match for match in found if match.problem):
            raise InputError(broken.problem)
        names = ", ".join(match.name for match in found[:4]) + ", ..." * (len(found) > 4)
        raise InputError(f"{source}: holds {len(found)} matches ({names}); give the folder or a file of one")
    return found[0].load()


def _from_table(frames: pd.DataFrame, length: float | None, width: float | None, events: Any) -> Match:
    games = normalise_ids(frames["game_id"]).dropna() if "game_id" in frames else []
    info = MatchInfo(games[0] if len(games) else "frames")
    info = replace(info, pitch_length=length or info.pitch_length, pitch_width=width or info.pitch_width)
    if events is not None and "game_id" in (events := as_table(events, "events")) and len(games):
        events = events[normalise_ids(events["game_id"]).isin([info.match_id])]
    return RawMatch(frames, events).build(info)
