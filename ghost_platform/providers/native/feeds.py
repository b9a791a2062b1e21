"""What the tracking readers share: rosters, and the way from arrays to frames.

Positions come here in metres from the centre spot, with y running up as in the frames table.
"""

from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ghost_platform.errors import InputError
from ghost_platform.parallel import map_threads
from ghost_platform.tracking.cleaning import SHOOT_OUT_PERIOD
from ghost_platform.tracking.events import EVENT_COLUMNS
from ghost_platform.tracking.ids import normalise_id
from ghost_platform.tracking.match import MatchInfo


class Member(NamedTuple):
    """Something that a feed tracks. `keeper` is None where the roster gives no role."""

    player_id: str | None
    team_id: str | None
    name: str = ""
    keeper: bool | None = None
    is_ball: bool = False


BALL, OFFICIAL, NOBODY = Member(None, None, is_ball=True), Member(None, "referee"), Member(None, None)


class Sightings(NamedTuple):
    """Positions from the centre spot. `frame` and `member` are positions in the lists of those."""

    frame: np.ndarray
    member: np.ndarray
    x: np.ndarray
    y: np.ndarray
    z: np.ndarray | float = np.nan
    visible: np.ndarray | int = -1


_DTYPES = {"member": np.intp, "x": np.float32, "y": np.float32, "z": np.float32, "visible": np.int8}


class Shot(NamedTuple):
    """What a feed says of a shot, in the words of `tracking.events.SHOT_WORDS`."""

    shot_type: str | None = None
    outcome: str | None = None
    body_part: str | None = None
    first_touch: bool | None = None
    play_pattern: str | None = None
    delivery: str | None = None


def events_table(rows: Sequence[tuple[Any, ...]]) -> pd.DataFrame:
    """From the period, seconds, type, team and player of each event, followed for a shot by its `Shot`."""
    names = [*EVENT_COLUMNS, "player_id", *Shot._fields]
    return pd.DataFrame([(*row, *Shot())[: len(names)] for row in rows], columns=names)


def required_id(value: Any) -> str:
    """An id that a file must give, as text."""
    if (text := normalise_id(value)) is None:
        raise InputError("an id is empty")
    return text


def moment(text: str) -> datetime:
    """An ISO 8601 time, taken as UTC where it names no zone."""
    parsed = datetime.fromisoformat(text)
    return parsed if parsed.tzinfo else parsed.replace(tzinfo=UTC)


def roster_facts(roster: Sequence[Member]) -> dict[str, Any]:
    """The fields of `MatchInfo` that come from a roster."""
    return {
        "player_names": {member.player_id: member.name for member in roster if member.name},
        "goalkeeper_ids": tuple(member.player_id for member in roster if member.keeper),
    }


def check_same_match(path: Path, found: Any, metadata_id: Any) -> None:
    """Refuse a file whose own match ids, where it has any, are not the metadata's."""
    expected = normalise_id(metadata_id)
    if expected and (others := {normalise_id(value) for value in found} - {None, expected}):
        raise InputError(f"{path}: belongs to match {others.pop()}, but the metadata is of match {expected}")


def score_notes(events: pd.DataFrame, teams: Sequence[str], result: Sequence[Any]) -> list[str]:
    """A note if the goals among the events do not add up to the result, where that is known."""
    scorers = events.team_id[(events.type == "goal") & (events.period_id != SHOOT_OUT_PERIOD)].tolist()
    counted, stated = [str(scorers.count(team)) for team in teams], [normalise_id(goals) for goals in result]
    if len(stated) != len(teams) or None in stated or counted == stated:
        return []
    return [f"the events' goals add up to {':'.join(counted)}, but the result was {stated[0]}:{stated[1]}"]


def frames_table(
    info: MatchInfo, frames: pd.DataFrame, members: Sequence[Member], parts: Sequence[Sightings]
) -> pd.DataFrame:
    """One row for each sighting, in the order of `frames`, which holds what is true of a whole frame.

    Sightings whose frame is -1 are left out.
    """
    sizes = [len(part.frame) for part in parts]
    frame = np.concatenate([part.frame for part in parts])
    order = np.argsort(frame, kind="stable")[np.count_nonzero(frame < 0) :]

    def gather(field: str) -> np.ndarray:
        pieces = [
            np.broadcast_to(getattr(part, field), size) for part, size in zip(parts, sizes, strict=True)
        ]
        return np.concatenate(pieces, dtype=_DTYPES[field], casting="unsafe").take(order)

    # A roster that names no keeper for a team has role codes that we do not know.
    with_keeper = {member.team_id for member in members if member.keeper}
    cast = {
        "player_id": pd.Categorical([member.player_id for member in members]),
        "team_id": pd.Categorical([member.team_id for member in members]),
        "is_ball": np.array([member.is_ball for member in members]),
        "is_goalkeeper": pd.array(
            [m.keeper if m.team_id in with_keeper else None for m in members], "boolean"
        ),
    }
    per_frame = np.bincount(frame + 1, minlength=len(frames) + 1)[1:]
    member, x, y, z, visible = map_threads(gather, _DTYPES)
    columns = {
        **{name: column.array.repeat(per_frame) for name, column in frames.items()},
        **{name: column.take(member) for name, column in cast.items()},
        "x": x + np.float32(info.pitch_length / 2),
        "y": y + np.float32(info.pitch_width / 2),
        "z": z,
        "visibility": pd.arrays.BooleanArray(visible == 1, visible < 0),
    }
    return pd.DataFrame(columns, copy=False)
