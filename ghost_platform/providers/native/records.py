"""Feeds that are parsed a frame at a time. Every frame and object is either kept or counted."""

from array import array
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np
import pandas as pd

from ghost_platform.errors import InputError
from ghost_platform.providers.native import feeds
from ghost_platform.providers.native.feeds import BALL, Member, Sightings
from ghost_platform.providers.reader import RawMatch
from ghost_platform.tracking.match import MatchInfo
from ghost_platform.tracking.rows import BALL_STATES

Written = TypeVar("Written")

OFFICIAL, NOBODY = Member(None, "referee"), Member(None, None)


class Record(NamedTuple):
    """One frame. `period` is None outside play, and `people` has a key, x and y for each person."""

    period: int | None
    number: int
    seconds: float
    is_alive: bool | None
    holder: str | None
    ball: Sequence[Any] | None
    people: Sequence[tuple[Any, ...]]


def read_records(
    numbered: Iterable[tuple[int, Written]],
    parse: Callable[[Written], Record],
    identify: Callable[[Any], Member],
    info: MatchInfo,
    *,
    place: str = "line",
    unit_m: float = 1.0,
) -> RawMatch:
    """The match in a feed's frames, whose positions are from the centre spot with y running up.

    Args:
        numbered: Each frame as it is written, with the number of its `place` in the file.
        identify: Who a key stands for.
    """
    frames: list[tuple[Any, ...]] = []
    balls, outside = [], 0
    codes: dict[Hashable, int] = {}
    who, sizes, xy = array("i"), [], array("f")
    for number, written in numbered:
        try:
            record = parse(written)
            if record.period is None:
                outside += 1
                continue
            for key, x, y in record.people:
                who.append(codes.setdefault(key, len(codes)))
                xy.extend((_number(x), _number(y)))
            if record.ball:
                x, y, z = [*map(_number, record.ball), np.nan][:3]
                balls.append((len(frames), x, y, z))
            frames.append((int(record.period), int(record.number), float(record.seconds), *record[3:5]))
        except (ValueError, TypeError, LookupError, AttributeError) as error:
            cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error)[:100]
            raise InputError(f"{place} {number} is cut short or damaged ({cause})") from error
        sizes.append(len(record.people))
    if not frames:
        raise InputError("it holds no frame of any period that the metadata lists")

    period, frame_id, seconds, is_alive, holder = zip(*frames, strict=True)
    table = {
        "period_id": period,
        "frame_id": frame_id,
        "time_seconds": seconds,
        "ball_state": pd.Categorical.from_codes(
            [-1 if a is None else int(not a) for a in is_alive], BALL_STATES
        ),
        "possession_team_id": pd.Categorical(holder),
    }
    at, *ball = np.array(balls).reshape(-1, 4).T
    ball_part = Sightings(at.astype(int), np.full(len(at), len(codes)), *unit_m * np.array(ball))
    of_frame = np.repeat(np.arange(len(sizes)), sizes)
    people_part = Sightings(of_frame, np.array(who), *unit_m * np.array(xy).reshape(-1, 2).T)
    rows = feeds.frames_table(
        info, pd.DataFrame(table), [*map(identify, codes), BALL], [ball_part, people_part]
    )
    return RawMatch(rows, dropped={"frame_outside_periods": outside})


def _number(value: Any) -> float:
    return np.nan if value is None else float(value)
