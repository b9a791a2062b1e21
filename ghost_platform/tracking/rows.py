"""A frames table as plain arrays: the working form while a match is assembled."""

from dataclasses import dataclass, fields

import numpy as np
import pandas as pd

from ghost_platform.errors import InputError
from ghost_platform.tracking import columns
from ghost_platform.tracking.ids import encode_ids, used_ids

REQUIRED_COLUMNS = ("period_id", "frame_id", "time_seconds", "player_id", "team_id", "is_ball", "x", "y")
OPTIONAL_COLUMNS = (
    *("game_id", "is_goalkeeper", "z", "vx", "vy"),
    *("possession_team_id", "ball_carrier_id", "ball_state", "visibility"),
)
BALL_STATES = ("alive", "dead")
MAX_PERIOD = 9


@dataclass
class Rows:
    """One entry per object per frame. Ids are codes into `players` and `teams`; -1 and NaN are unknown."""

    players: list[str]
    teams: list[str]
    source: np.ndarray
    period: np.ndarray
    frame: np.ndarray
    time: np.ndarray
    player: np.ndarray
    team: np.ndarray
    is_ball: np.ndarray
    keeper: np.ndarray
    x: np.ndarray
    y: np.ndarray
    z: np.ndarray
    vx: np.ndarray
    vy: np.ndarray
    possession: np.ndarray
    carrier: np.ndarray
    state: np.ndarray
    visible: np.ndarray
    _starts: np.ndarray | None = None

    def __len__(self) -> int:
        return len(self.source)

    def select(self, index: np.ndarray) -> None:
        """Keep or reorder rows, one array at a time so that memory never doubles."""
        self._starts = None
        for field in fields(self):
            if isinstance(values := getattr(self, field.name), np.ndarray):
                setattr(self, field.name, values[index])

    def frame_starts(self) -> np.ndarray:
        if self._starts is None:
            self._starts = frame_starts(self.period, self.frame)
        return self._starts

    def frame_of(self, index: np.ndarray) -> np.ndarray:
        """The place in `frame_starts` of each row's frame."""
        return np.searchsorted(self.frame_starts(), index, side="right") - 1


def frame_starts(period: np.ndarray, frame: np.ndarray) -> np.ndarray:
    """Offsets that bound the frames of ordered rows: frame k is `starts[k]:starts[k + 1]`."""
    changes = (frame[1:] != frame[:-1]) | (period[1:] != period[:-1])
    return np.flatnonzero(np.concatenate(([True], changes, [True])))


def read_rows(table: pd.DataFrame) -> Rows:
    """Type the columns of a raw frames table. Other columns are ignored, and the table is not changed."""
    columns.require_columns(table, REQUIRED_COLUMNS, "frames table")
    size = len(table)
    if not size:
        raise InputError("the frames table has no rows")
    if "game_id" in table and len(games := used_ids(table["game_id"])) > 1:
        named = ", ".join(sorted(map(repr, games))[:4])
        raise InputError(f"the frames table holds {len(games)} values of game_id ({named}), expected one")

    def floats(name: str) -> np.ndarray:
        return columns.numbers(table[name], np.float32) if name in table else np.full(size, np.nan, "f4")

    def flags(name: str) -> np.ndarray:
        return columns.flags(table[name]) if name in table else np.full(size, -1, np.int8)

    def ids(name: str, companion: str) -> tuple[np.ndarray, np.ndarray, list[str]]:
        codes, labels = encode_ids(*(table[column] for column in (name, companion) if column in table))
        return codes[0], codes[1] if len(codes) > 1 else np.full_like(codes[0], -1), labels

    player, carrier, players = ids("player_id", "ball_carrier_id")
    team, possession, teams = ids("team_id", "possession_team_id")
    is_ball, keeper = flags("is_ball"), flags("is_goalkeeper")
    columns.refuse_rows(table["is_ball"], (is_ball < 0) & (team < 0), "true or false")
    is_ball = is_ball == 1
    player[is_ball] = team[is_ball] = -1
    keeper[is_ball] = 0
    state = np.full(size, -1, np.int8)
    if "ball_state" in table:
        state = columns.choices(table["ball_state"], {"alive": 0, "dead": 1}, "alive or dead")
    return Rows(
        players=players,
        teams=teams,
        source=np.arange(size, dtype=np.int32),
        period=read_periods(table["period_id"]),
        frame=_frame_numbers(table["frame_id"]),
        time=columns.seconds(table["time_seconds"]),
        player=player,
        team=team,
        is_ball=is_ball,
        keeper=keeper,
        **{name: floats(name) for name in ("x", "y", "z", "vx", "vy")},
        possession=possession,
        carrier=carrier,
        state=state,
        visible=flags("visibility"),
    )


def read_periods(column: pd.Series) -> np.ndarray:
    periods = columns.integers(column)
    columns.refuse_rows(column, (periods < 0) | (periods > MAX_PERIOD), "a period such as 1 or 2")
    return periods.astype(np.int8)


def _frame_numbers(column: pd.Series) -> np.ndarray:
    """Frame ids as integers. Ids that are all words are numbered in order of appearance."""
    if column.dtype.kind not in "fiu" and not column.hasnans:
        codes, distinct = pd.factorize(column)
        if pd.to_numeric(distinct.astype("str"), errors="coerce").isna().all():
            return codes.astype(np.int64)
    return columns.integers(column).astype(np.int64, copy=False)


def frames_table(rows: Rows, match_id: str) -> pd.DataFrame:
    """The canonical frames table. It takes over the arrays, copying only those that are still the input's."""
    players, teams, games, states = (
        pd.CategoricalDtype(pd.Index(labels, dtype="str"))
        for labels in (rows.players, rows.teams, [match_id], BALL_STATES)
    )

    def labelled(codes: np.ndarray, dtype: pd.CategoricalDtype) -> pd.Categorical:
        return pd.Categorical.from_codes(codes, dtype=dtype, validate=False)

    def own(values: np.ndarray) -> np.ndarray:
        return np.require(values, requirements=["C", "O", "W"])

    table = {
        "game_id": labelled(np.zeros(len(rows), np.int8), games),
        "period_id": rows.period,
        "frame_id": own(rows.frame),
        "time_seconds": own(rows.time),
        "player_id": labelled(rows.player, players),
        "team_id": labelled(rows.team, teams),
        "is_ball": rows.is_ball,
        "is_goalkeeper": rows.keeper == 1,
        **{name: own(getattr(rows, name)) for name in ("x", "y", "z", "vx", "vy")},
        "possession_team_id": labelled(rows.possession, teams),
        "ball_carrier_id": labelled(rows.carrier, players),
        "ball_state": labelled(rows.state, states),
        "visibility": pd.arrays.BooleanArray(rows.visible == 1, rows.visible < 0),
    }
    return pd.DataFrame(table, copy=False)
