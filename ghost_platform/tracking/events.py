"""The events that a ghost needs (shots, goals and restarts) in their canonical table."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ghost_platform.errors import InputError
from ghost_platform.tracking import columns
from ghost_platform.tracking.ids import factorize, normalise_id
from ghost_platform.tracking.rows import read_periods

EVENT_COLUMNS = ("period_id", "time_seconds", "type", "team_id")
EVENT_TYPES = ("shot", "goal", "goal_kick", "corner", "free_kick", "throw_in")
SHOT_WORDS = {
    "shot_type": ("open_play", "free_kick", "corner", "penalty"),
    "outcome": ("goal", "saved", "blocked", "post", "off_target"),
    "body_part": ("left_foot", "right_foot", "foot", "head", "other"),
    "play_pattern": (
        *("regular", "counter", "corner", "free_kick", "throw_in"),
        *("goal_kick", "keeper", "kick_off", "other"),
    ),
    "delivery": ("pass", "high_pass", "cross", "cut_back", "through_ball", "rebound", "loose_ball"),
}
"""The columns that describe a shot in words, each with its vocabulary."""
_SHOT_NUMBERS = ("delivery_x", "delivery_y", "delivery_seconds")
OPTIONAL_EVENT_COLUMNS = ("player_id", "frame_id", "keeper_id", *SHOT_WORDS, "first_touch", *_SHOT_NUMBERS)

_SYNONYMS = {
    "corner": ("cornerkick",),
    "free_kick": ("directfreekick",),
    "penalty": ("penaltykick",),
    "goal": ("scored",),
    "saved": ("save",),
    "post": ("woodwork", "crossbar", "bar"),
    "off_target": ("offt", "wide", "miss", "missed", "wayward"),
    "head": ("header",),
    "left_foot": ("footleft", "left"),
    "right_foot": ("footright", "right"),
    "regular": ("regularplay",),
}
# SPADL has a type for each kind of shot.
_SET_PIECE_SHOTS = {"shotpenalty": "penalty", "shotfreekick": "free_kick"}


class EventsError(InputError):
    """The fault is in a match's events, not in its tracking."""


def read_events(table: pd.DataFrame, teams: Sequence[str] = ()) -> tuple[pd.DataFrame, list[str]]:
    """Type a raw events table, with nulls for the columns that it lacks; and notes on what is of no use.

    Args:
        teams: The teams of the tracking. An event of any other team is refused.
    """
    columns.require_columns(table, EVENT_COLUMNS, "events table")
    columns.refuse_rows(table["type"], table["type"].isna().to_numpy(), "a type such as shot or goal")
    types, ignored = _words(table["type"], _spellings(EVENT_TYPES) | dict.fromkeys(_SET_PIECE_SHOTS, "shot"))
    notes = [f"events of other types were ignored: {_listing(ignored)}"] if ignored else []
    if ignored:
        table, types = table[pd.notna(types)], types[pd.notna(types)]

    team = _ids(table, "team_id")
    strangers = np.array([name not in (None, *teams) and len(teams) == 2 for name in team], bool)
    nobody_scored = pd.isna(team) & (types == "goal")
    columns.refuse_rows(table["team_id"], strangers | nobody_scored, " or ".join(teams) or "a team")
    is_shot = types == "shot"
    shots, of_shot = table[is_shot], np.where(is_shot, np.cumsum(is_shot) - 1, -1)
    details = _shot_details(shots, notes)
    events = {
        "period_id": read_periods(table["period_id"]),
        "time_seconds": columns.seconds(table["time_seconds"]),
        "type": pd.array(types, "str"),
        "team_id": pd.array(team, "str"),
        "player_id": pd.array(_ids(table, "player_id"), "str"),
        **{name: values.take(of_shot, allow_fill=True) for name, values in details.items()},
    }
    return pd.DataFrame(events), notes


def _shot_details(shots: pd.DataFrame, notes: list[str]) -> dict[str, Any]:
    """A word that is not in the vocabulary is unknown, since users' own exports share these names."""
    absent = pd.Series(np.nan, shots.index)
    words = {}
    for name, vocabulary in SHOT_WORDS.items():
        words[name], unread = _words(shots.get(name, absent), _spellings(vocabulary))
        if unread:
            notes.append(
                f"{name} was left unknown, as it is none of {', '.join(vocabulary)}: {_listing(unread)}"
            )
    set_piece = _words(shots["type"], _SET_PIECE_SHOTS)[0]
    words["shot_type"] = np.where(pd.isna(set_piece), words["shot_type"], set_piece)
    first_touch = columns.flags(shots.get("first_touch", absent))
    # Frames that are named by words are numbered afresh, so such a name is of no use.
    frame = pd.to_numeric(shots.get("frame_id", absent), errors="coerce").to_numpy(float, na_value=np.nan)
    return {
        "frame_id": pd.array(np.where(frame % 1 == 0, frame, np.nan), "Int64"),
        "keeper_id": pd.array(_ids(shots, "keeper_id"), "str"),
        **{name: pd.array(values, "str") for name, values in words.items()},
        "first_touch": pd.arrays.BooleanArray(first_touch == 1, first_touch < 0),
        **{
            name: pd.arrays.NumpyExtensionArray(columns.numbers(shots.get(name, absent), np.float64))
            for name in _SHOT_NUMBERS
        },
    }


def _ids(table: pd.DataFrame, name: str) -> np.ndarray:
    written = table[name].tolist() if name in table else [None] * len(table)
    return np.array([normalise_id(value) for value in written], object)


def _spellings(vocabulary: Sequence[str]) -> dict[str, str]:
    return {key: word for word in vocabulary for key in (word.replace("_", ""), *_SYNONYMS.get(word, ()))}


def _words(column: pd.Series, spellings: Mapping[str, str]) -> tuple[np.ndarray, Counter[str]]:
    """Each value's word, whatever its case and spacing, or None; and a count of the values that are none."""
    codes, distinct = factorize(column)
    written = [normalise_id(value) for value in distinct]
    words = [text and spellings.get(re.sub(r"[\W_]", "", text.lower())) for text in written]
    counts = np.bincount(codes + 1, minlength=len(distinct) + 1)[1:].tolist()
    unread = {
        text: n for text, word, n in zip(written, words, counts, strict=True) if text and not word and n
    }
    return np.array([*words, None], object)[codes], Counter(unread)


def _listing(counts: Counter[str]) -> str:
    return ", ".join(f"{kind} ({count})" for kind, count in counts.most_common(8))
