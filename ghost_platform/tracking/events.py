"""The events that a ghost needs (shots, goals and restarts) in their canonical table."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ghost_platform.errors import InputError
from ghost_platform.tracking import columns
from ghost_platform.tracking.ids import normalise_id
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
_TEXT = pd.StringDtype(na_value=np.nan)
_DTYPES: dict[str, Any] = {
    "period_id": np.int8,
    "time_seconds": float,
    **dict.fromkeys(("type", "team_id", *OPTIONAL_EVENT_COLUMNS), _TEXT),
    "frame_id": pd.Int64Dtype(),
    "first_touch": pd.BooleanDtype(),
    **dict.fromkeys(_SHOT_NUMBERS, float),
}

EventColumns = dict[str, np.ndarray]
"""Events in their working form: the period and the time as numbers, the rest as objects, None if unknown."""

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


def no_events() -> pd.DataFrame:
    """The canonical table, empty."""
    return events_table({name: np.zeros(0, object) for name in _DTYPES})


def event_columns(table: pd.DataFrame, teams: Sequence[str] = ()) -> tuple[EventColumns, list[str]]:
    """A raw events table's values, with nulls for the columns that it lacks; and notes on what is of no use.

    Args:
        teams: The teams of the tracking. An event of any other team is refused.
    """
    columns.require_columns(table, EVENT_COLUMNS, "events table")
    written = table["type"]
    columns.refuse_rows(written, written.isna().to_numpy(), "a type such as shot or goal")
    types, ignored = _words(written, _spellings(EVENT_TYPES) | dict.fromkeys(_SET_PIECE_SHOTS, "shot"))
    notes = [f"events of other types were ignored: {_listing(ignored)}"] if ignored else []
    if (unknown := pd.isna(types)).any():
        table, types = table[~unknown], types[~unknown]

    events = {name: np.full(len(table), None) for name in _DTYPES}
    for name in table.columns.intersection(["team_id", "player_id"]):
        events[name] = _ids(table[name])
    strangers = np.array([team not in (None, *teams) and len(teams) == 2 for team in events["team_id"]], bool)
    nobody_scored = pd.isna(events["team_id"]) & (types == "goal")
    columns.refuse_rows(table["team_id"], strangers | nobody_scored, " or ".join(teams) or "a team")
    events |= {"period_id": read_periods(table["period_id"]), "type": types}
    events["time_seconds"] = columns.seconds(table["time_seconds"]).copy()
    is_shot = types == "shot"
    events["shot_type"] = _words(table["type"], _SET_PIECE_SHOTS)[0]
    for name in (name for name in OPTIONAL_EVENT_COLUMNS[1:] if name in table):
        values = _shot_detail(table[name][is_shot], notes)
        events[name][is_shot] = np.where(pd.isna(events[name][is_shot]), values, events[name][is_shot])
    return events, notes


def events_table(events: EventColumns) -> pd.DataFrame:
    """The canonical table, in order of time."""
    order = np.lexsort((events["time_seconds"].astype(float), events["period_id"].astype(int)))
    return pd.DataFrame(
        {
            name: events[name][order].astype(kind)
            if isinstance(kind, type)
            else pd.array(events[name][order], kind)
            for name, kind in _DTYPES.items()
        },
        copy=False,
    )


def _shot_detail(column: pd.Series, notes: list[str]) -> np.ndarray:
    """A word that is not in the vocabulary is unknown, since users' own exports share these names."""
    name = str(column.name)
    if name in SHOT_WORDS:
        words, unread = _words(column, _spellings(SHOT_WORDS[name]))
        if unread:
            known = ", ".join(SHOT_WORDS[name])
            notes.append(f"{name} was left unknown where it is none of {known}: {_listing(unread)}")
        return words
    if name == "first_touch":
        return np.array([False, True, None])[columns.flags(column)]
    if name == "frame_id":
        # Frames that are named by words are numbered afresh, so such a name is of no use.
        return np.array([int(text) if text and text.isdecimal() else None for text in _ids(column)], object)
    return _ids(column) if name == "keeper_id" else columns.numbers(column, np.float64)


def _ids(column: pd.Series) -> np.ndarray:
    return np.array([normalise_id(value) for value in column.tolist()], object)


def _spellings(vocabulary: Sequence[str]) -> dict[str, str]:
    return {key: word for word in vocabulary for key in (word.replace("_", ""), *_SYNONYMS.get(word, ()))}


def _words(column: pd.Series, spellings: Mapping[str, str]) -> tuple[np.ndarray, Counter[str]]:
    """Each value's word, whatever its case and spacing, or None; and a count of the values that are none."""
    values = column.tolist()
    written = {value: normalise_id(value) for value in values}
    words = {text: spellings.get(re.sub(r"[\W_]", "", text.lower())) for text in written.values() if text}
    texts = [written[value] for value in values]
    unread = Counter(text for text in texts if text and not words[text])
    return np.array([words[text] if text else None for text in texts], object), unread


def _listing(counts: Counter[str]) -> str:
    return ", ".join(f"{kind} ({count})" for kind, count in counts.most_common(8))
