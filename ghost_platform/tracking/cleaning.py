"""Put raw rows in order, refuse those in the wrong units, and drop, with a count, those that are no use."""

from collections import Counter

import numpy as np
from numba import njit

from ghost_platform.errors import InputError
from ghost_platform.tracking.rows import Rows

SHOOT_OUT_PERIOD = 5
OFFICIALS = frozenset({"referee", "referees", "official", "officials"})
# Providers park a lost ball underground, or far away.
_UNDERGROUND_M = -5.0
_FAR_OFF_PITCH_M = 40.0
# Throw-ins and substitutes put a few players over the lines; the wrong units put many there.
_RUN_OFF_M = 3.0
_MOST_OFF_PITCH = 0.1


def clean_rows(rows: Rows, length: float, width: float) -> Counter[str]:
    """Leave `rows` in time order, with two teams at most and no object twice in a frame.

    Returns how many rows were dropped, by reason.
    """
    dropped: Counter[str] = Counter()
    keep = np.ones(len(rows), bool)

    def drop(reason: str, unwanted: np.ndarray) -> None:
        if count := int(np.count_nonzero(unwanted & keep)):
            dropped[reason] = count
            keep[unwanted] = False

    drop("no_position", ~(np.isfinite(rows.x) & np.isfinite(rows.y)) | (rows.z <= _UNDERGROUND_M))
    drop("official", np.array([*(team.lower() in OFFICIALS for team in rows.teams), False])[rows.team])
    drop("no_team", (rows.team < 0) & ~rows.is_ball)
    drop("shoot_out", rows.period == SHOOT_OUT_PERIOD)
    _check_units(rows, keep, length, width)
    far_off = (rows.x < -_FAR_OFF_PITCH_M) | (rows.x > length + _FAR_OFF_PITCH_M)
    far_off |= (rows.y < -_FAR_OFF_PITCH_M) | (rows.y > width + _FAR_OFF_PITCH_M)
    if far_off.any() and (far_off & keep & rows.is_ball).sum() > max((keep & rows.is_ball).sum() / 2, 10):
        _refuse_far_ball(rows.x[keep & rows.is_ball])
    drop("far_off_pitch", far_off)
    if not keep.any():
        raise InputError(f"no row of the frames table can be used ({', '.join(dropped)})")
    if dropped:
        rows.select(keep)

    _keep_two_teams(rows)
    _name_anonymous_keepers(rows)
    _sort(rows)
    repeated = _repeats(rows.frame_starts(), rows.player.astype(np.int32), rows.is_ball, len(rows.players))
    if repeated.any():
        dropped["duplicate"] = int(repeated.sum())
        rows.select(~repeated)
    return dropped


def _beyond_lines(x: np.ndarray, y: np.ndarray, length: float, width: float) -> np.ndarray:
    return np.maximum(np.abs(x - length / 2) - length / 2, np.abs(y - width / 2) - width / 2)


def _refuse_far_ball(x: np.ndarray) -> None:
    """A ball that is parked at one far point is lost. One that moves about out there is in other units."""
    if len(np.unique(x)) > len(x) / 10 + 2:
        raise InputError(
            f"the ball is far off the pitch, at x {x.min():.4g} to {x.max():.4g}, while the players are "
            "on it; it looks measured in other units, such as centimetres or feet"
        )


def _check_units(rows: Rows, keep: np.ndarray, length: float, width: float) -> None:
    # A prime step, so as not to meet the same player in every frame.
    step = 1 if len(rows) < 10**5 else 37
    players = step * np.flatnonzero(keep[::step] & ~rows.is_ball[::step])
    x, y = rows.x[players], rows.y[players]
    if len(x) < 2:
        return
    off = np.count_nonzero(_beyond_lines(x, y, length, width) > _RUN_OFF_M)
    if off >= (most := max(3, _MOST_OFF_PITCH * len(x))):
        # Those beyond 22 in a frame are substitutes on the bench.
        most += max(
            len(x) - 22 * len(np.unique((rows.frame * 16 + rows.period)[keep & ~rows.is_ball])) / step, 0
        )
    if max(np.abs(x).max(), np.abs(y).max()) <= 2:
        cause = "they look scaled to 0-1"
    elif off < most:
        return
    elif np.median(np.abs(x) + np.abs(y)) > 5 * length:
        cause = "they look like centimetres"
    elif np.mean((x < 0) | (y < 0)) > _MOST_OFF_PITCH:
        cause = "they look measured from the centre spot: add half the length to x and half the width to y"
    elif np.quantile(x, 0.99) < width + _RUN_OFF_M:
        cause = "x and y look swapped"
    else:
        cause = "they look scaled to 0-100 or to a 120 x 80 grid, or like yards or feet"
    raise InputError(
        f"x and y must be metres from a corner of the {length:g} x {width:g} m pitch, but players span "
        f"x {x.min():.4g} to {x.max():.4g} and y {y.min():.4g} to {y.max():.4g}; {cause}"
    )


def _keep_two_teams(rows: Rows) -> None:
    """Renumber the teams that have players as 0 and 1."""
    present = np.zeros(len(rows.teams) + 1, bool)
    present[rows.team] = True
    playing = np.flatnonzero(present[:-1]).tolist()
    names = [rows.teams[code] for code in playing]
    if len(playing) > 2:
        raise InputError(f"team_id names {len(names)} teams, expected two: {', '.join(names[:6])}")
    present[rows.possession] = True
    others = [code for code in np.flatnonzero(present[:-1]).tolist() if code not in playing]
    if len(playing) + len(others) > 2:
        raise InputError(
            f"possession_team_id is '{rows.teams[others[0]]}', but the teams are {' and '.join(names)}"
        )
    kept = sorted(playing + others)
    renumbered = np.full(len(present), -1, np.int8)
    renumbered[kept] = range(len(kept))
    rows.team, rows.possession = renumbered[rows.team], renumbered[rows.possession]
    rows.teams = [rows.teams[code] for code in kept]


def _name_anonymous_keepers(rows: Rows) -> None:
    """Outfield players may stay anonymous, but a keeper's rows are filed and graded under his id."""
    anonymous = (rows.keeper == 1) & (rows.player < 0)
    if anonymous.any():
        rows.player[anonymous] = len(rows.players) + rows.team[anonymous].astype(rows.player.dtype)
        rows.players += [f"unnamed keeper of {team}" for team in rows.teams]


def _sort(rows: Rows) -> None:
    """Order by period and time, keeping the file's order within a frame. A frame has its first row's time."""
    first = rows.frame_starts()[:-1]
    least, most = int(rows.frame[first].min()), int(rows.frame[first].max())
    if most - least >= 2**58:
        raise InputError(f"frame_id runs from {least} to {most}, which no match does")

    def key(index: np.ndarray | slice) -> np.ndarray:
        return rows.period[index].astype(np.int64) * (most - least + 1) + (rows.frame[index] - least)

    if (np.diff(key(first)) < 0).any():
        rows.select(np.argsort(key(slice(None)), kind="stable"))
        first = rows.frame_starts()[:-1]

    times = rows.time[first]
    varies = rows.time[1:] != rows.time[:-1]
    varies[first[1:] - 1] = False
    if varies.any():
        time = np.repeat(times, np.diff(rows.frame_starts()))
        if (apart := np.abs(time - rows.time) > 1).any():
            row = apart.argmax()
            raise InputError(
                f"frame {rows.frame[row]} of period {rows.period[row]} is at both {time[row]:g} s and "
                f"{rows.time[row]:g} s; frame_id must name one instant of a period"
            )
        rows.time = time
    if ((np.diff(times) < 0) & (np.diff(rows.period[first]) == 0)).any():
        rows.select(np.lexsort((rows.time, rows.period)))


@njit(cache=True, nogil=True)
def _repeats(starts: np.ndarray, player: np.ndarray, is_ball: np.ndarray, n_players: int) -> np.ndarray:
    repeated = np.zeros(len(player), np.bool_)
    last_frame = np.zeros(n_players + 1, np.int64)
    for frame in range(1, len(starts)):
        for row in range(starts[frame - 1], starts[frame]):
            who = n_players if is_ball[row] else player[row]
            if who >= 0:
                repeated[row] = last_frame[who] == frame
                last_frame[who] = frame
    return repeated
