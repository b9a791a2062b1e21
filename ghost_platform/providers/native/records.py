"""Feeds that are parsed a frame at a time. Every frame and object is either kept or counted."""

from array import array
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ghost_platform.errors import InputError
from ghost_platform.providers.native import feeds
from ghost_platform.providers.native.feeds import BALL, Member, Sightings
from ghost_platform.providers.native.json_frames import places_of_frames
from ghost_platform.providers.reader import RawMatch
from ghost_platform.tracking.match import MatchInfo
from ghost_platform.tracking.rows import BALL_STATES


class Record(NamedTuple):
    """One frame. `period` is None outside play, and `people` has a key, x and y for each person."""

    period: int | None
    number: int
    seconds: float
    is_alive: bool
    holder: str | None
    ball: Sequence[Any] | None
    people: Sequence[tuple[Any, ...]]


def read_records[Written](
    numbered: Iterable[tuple[int, Written]],
    parse: Callable[[Written], Record],
    identify: Callable[[Any], Member],
    info: MatchInfo,
    *,
    place: str = "line",
) -> RawMatch:
    """The match in a feed's frames, whose positions are from the centre spot with y running up.

    Args:
        numbered: Each frame as it is written, with the number of its `place` in the file.
        identify: Who a key stands for.
    """
    frames: list[tuple[Any, ...]] = []
    balls: list[tuple[float, ...]] = []
    codes: dict[Hashable, int] = {}
    who, sizes, xy = array("i"), [], array("f")
    for number, written in numbered:
        try:
            record = parse(written)
            for key, x, y in record.people:
                who.append(codes.setdefault(key, len(codes)))
                xy.extend((_number(x), _number(y)))
            if record.ball:
                balls.append((len(frames), *map(_number, record.ball), np.nan)[:4])
            frames.append((_number(record.period), int(record.number), float(record.seconds), *record[3:5]))
        except (ValueError, TypeError, LookupError, AttributeError) as error:
            cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error)[:100]
            raise InputError(f"{place} {number} is cut short or damaged ({cause})") from error
        sizes.append(len(record.people))

    period, frame_id, seconds, is_alive, holder = np.array(frames, object).reshape(-1, 5).T
    when = period.astype(float), frame_id.astype(int), seconds.astype(float)
    table, places, dropped = frames_in_play(
        *when, state=(~is_alive.astype(bool)).astype(np.int8), holder=pd.Categorical(holder)
    )
    at, *ball = np.array(balls).reshape(-1, 4).T
    parts = [
        Sightings(places[at.astype(int)], np.full(len(at), len(codes)), *ball),
        Sightings(np.repeat(places, sizes), np.array(who), *np.array(xy).reshape(-1, 2).T),
    ]
    return RawMatch(feeds.frames_table(info, table, [*map(identify, codes), BALL], parts), dropped=dropped)


def frames_in_play(
    period: np.ndarray, number: np.ndarray, time: np.ndarray, *, state: np.ndarray, holder: pd.Categorical
) -> tuple[pd.DataFrame, np.ndarray, dict[str, int]]:
    """What is true of each frame, then `places_of_frames`. `state` is a place in `BALL_STATES`, or -1."""
    places, dropped = places_of_frames(period, number, time)
    if not (places >= 0).any():
        raise InputError("it holds no frame of any period that the metadata lists")
    table = {
        "period_id": np.nan_to_num(period).astype(np.int16),
        "frame_id": number,
        "time_seconds": time,
        "ball_state": pd.Categorical.from_codes(state, BALL_STATES),
        "possession_team_id": holder,
    }
    return pd.DataFrame(table), places, dropped


def _number(value: Any) -> float:
    return np.nan if value is None else float(value)
