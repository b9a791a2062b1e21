"""Features and ghosts for matches, bare frames and SPADL actions."""

from collections.abc import Iterator
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ghost_platform.api.model import resolve_model
from ghost_platform.errors import InputError
from ghost_platform.goalkeeper.densities import Grid
from ghost_platform.goalkeeper.model import KeeperModel
from ghost_platform.goalkeeper.placement import (
    GHOST_COLUMNS,
    KEEPER_COLUMNS,
    LINK_TOLERANCE_S,
    STATUSES,
    keeper_rows,
    nearest_frames,
    place_ghosts,
    strike_frames,
)
from ghost_platform.goalkeeper.rows import features
from ghost_platform.goalkeeper.rows.timeline import Timeline
from ghost_platform.providers.loading import load_match
from ghost_platform.tracking import columns
from ghost_platform.tracking.assembly import build_match
from ghost_platform.tracking.clock import one_clock, within_period
from ghost_platform.tracking.event_clock import action_places, ball_track, check_clock, on_frames_clock
from ghost_platform.tracking.geometry import PITCH_LENGTH_M, PITCH_WIDTH_M
from ghost_platform.tracking.ids import encode_ids, normalise_ids
from ghost_platform.tracking.match import Match, MatchInfo
from ghost_platform.tracking.rows import REQUIRED_COLUMNS, read_periods
from ghost_platform.tracking.sides import club_of

_SPADL_SHOTS = (11, 12, 13)
_LONGEST_TOLERANCE_S = 60


def keeper_features(match: Any, sample_hz: float | None = None, grid: Grid | None = None) -> pd.DataFrame:
    """Each keeper in each frame with players: keys, `gk_x`, `gk_y`, `excluded` and the features.

    Args:
        match: Anything that `load_match` takes.
        sample_hz: Keep about this many frames a second.
        grid: The grid that `outside_grid` refers to.
    """
    return features.keeper_features(load_match(match), sample_hz, grid)


def compute_ghost_gk(
    frames: Any,
    model: KeeperModel | str | Path = "bundled",
    *,
    pitch_length: float = PITCH_LENGTH_M,
    pitch_width: float = PITCH_WIDTH_M,
    events: pd.DataFrame | None = None,
) -> pd.DataFrame:
    """A copy of the frames, in their order, with the ghost columns on keepers' rows.

    `frames` is a frames table of one or more matches, a match, its folder or a kloppy dataset.
    The keywords describe a bare table; a match carries its own.
    """
    model, source = resolve_model(model), _source(frames)
    table = source.frames if isinstance(source, Match) else source
    result = _GhostColumns(len(table), GHOST_COLUMNS, None)
    for match, positions in _matches(source, pitch_length, pitch_width, events):
        timeline = Timeline(match)
        if positions is None:
            rows = np.flatnonzero(timeline.is_keeper)
            frame, team = timeline.frame_of(rows), timeline.team[rows]
        else:
            rows, frame, team = _bare_keepers(table, positions, timeline)
        clock = timeline.clock[frame]
        if match.bad_spans and positions is not None:
            period, time = _times(table.iloc[rows])
            clock = one_clock(period, within_period(period, time, match.running_on))
        result.fill(rows, place_ghosts(model, timeline, frame, team, clock))
    return result.beside(table)


def add_ghost_gk(
    actions: pd.DataFrame,
    frames: Any,
    model: KeeperModel | str | Path = "bundled",
    *,
    pitch_length: float = PITCH_LENGTH_M,
    pitch_width: float = PITCH_WIDTH_M,
    events: pd.DataFrame | None = None,
    tolerance_seconds: float = LINK_TOLERANCE_S,
) -> pd.DataFrame:
    """A copy of SPADL actions with the keeper whose team is not acting, his ghost, and how they differ.

    An action needs a frame at most `tolerance_seconds` away. A shot that is among the match's events takes
    the frame of its strike. The other arguments are those of `compute_ghost_gk`.
    """
    actions = columns.as_table(actions, "actions")
    columns.require_columns(actions, ("game_id", "period_id", "time_seconds", "team_id"), "actions table")
    if not (isinstance(tolerance_seconds, Real) and 0 <= tolerance_seconds <= _LONGEST_TOLERANCE_S):
        raise InputError(f"tolerance_seconds must be 0 to {_LONGEST_TOLERANCE_S}, got {tolerance_seconds!r}.")
    model, games = resolve_model(model), normalise_ids(actions["game_id"])
    result, tracked = _GhostColumns(len(actions), GHOST_COLUMNS + KEEPER_COLUMNS, "no_frame"), []
    keeper_ids = np.full(len(actions), None)
    for match, _ in _matches(_source(frames), pitch_length, pitch_width, events):
        tracked.append(match.info.match_id)
        rows = np.flatnonzero(games.isin([match.info.match_id]))
        own, timeline = actions.iloc[rows], Timeline(match)
        acting = _team_codes(timeline, own["team_id"])
        strangers = (acting < 0) & normalise_ids(own["team_id"]).notna()
        columns.refuse_rows(own["team_id"], strangers, " or ".join(timeline.teams))
        clock, is_shot = _action_clock(own, match), _are_shots(own)
        frame = nearest_frames(timeline, clock, tolerance_seconds)
        struck = strike_frames(timeline, clock[is_shot], acting[is_shot], tolerance_seconds)
        frame[is_shot] = np.where(struck >= 0, struck, frame[is_shot])
        defending = np.where(acting < 0, -1, 1 - acting)
        keeper = keeper_rows(timeline, frame, defending)
        result.fill(rows, place_ghosts(model, timeline, frame, defending, clock, keeper))
        keeper_ids[rows] = match.frames["player_id"].array.take(keeper, allow_fill=True)
    if len(actions) and not games.isin(tracked).any():
        raise InputError(
            f"No action is of a tracked match: game_id is {games[0]} in one and {tracked} in the other."
        )
    return result.beside(actions).assign(gk_player_id=pd.array(keeper_ids, "str"))


class _GhostColumns:
    def __init__(self, n_rows: int, names: tuple[str, ...], status: str | None) -> None:
        self.names, self.values = list(names), np.full((len(names), n_rows), np.nan)
        self.status = np.full(n_rows, -1 if status is None else STATUSES.index(status), np.int8)

    def fill(self, rows: np.ndarray, placed: pd.DataFrame) -> None:
        self.values[:, rows], self.status[rows] = placed[self.names].to_numpy().T, placed["status"]

    def beside(self, table: pd.DataFrame) -> pd.DataFrame:
        added = dict(zip(self.names, self.values, strict=True))
        added["ghost_gk_status"] = pd.Categorical.from_codes(self.status, STATUSES)
        if earlier := [name for name in added if name in table]:
            table = table.drop(columns=earlier)
        return pd.concat([table, pd.DataFrame(added, table.index, copy=False)], axis=1)


def _source(frames: Any) -> Match | pd.DataFrame:
    return columns.as_table(frames, "frames") if columns.is_table(frames) else load_match(frames)


def _times(table: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    return read_periods(table["period_id"]), columns.seconds(table["time_seconds"])


def _action_clock(actions: pd.DataFrame, match: Match) -> np.ndarray:
    """The actions' moments on the frames' `one_clock`."""
    (period, time), frames = _times(actions), match.frames
    track = (frames[name].to_numpy() for name in ("period_id", "time_seconds", "x", "y", "is_ball"))
    ball = ball_track(*track, length=match.info.pitch_length, width=match.info.pitch_width)
    x, y = (
        pd.to_numeric(actions[name], errors="coerce").to_numpy(float, na_value=np.nan)
        if name in actions
        else np.full(len(actions), np.nan)
        for name in ("start_x", "start_y")
    )
    try:
        time = on_frames_clock(period, time, ball, match.running_on)
        check_clock(period, time, action_places(x, y), ball, are_stoppages=False)
    except InputError as error:
        raise InputError(f"The actions of match {match.info.match_id}: {error}.") from error
    return one_clock(period, time)


def _are_shots(actions: pd.DataFrame) -> np.ndarray:
    for name in ("type_name", "type"):
        if name in actions:
            return actions[name].astype("str").str.lower().str.match(r"shot(_|$)").to_numpy(bool)
    return actions.get("type_id", pd.Series(index=actions.index)).isin(_SPADL_SHOTS).to_numpy()


def _matches(
    source: Match | pd.DataFrame, length: float, width: float, events: pd.DataFrame | None
) -> Iterator[tuple[Match, np.ndarray | None]]:
    """Each match, and for a bare table the positions of its rows."""
    if isinstance(source, Match):
        yield source, None
        return
    columns.require_columns(source, ("game_id", *REQUIRED_COLUMNS), "frames table")
    games = normalise_ids(source["game_id"])
    columns.refuse_rows(source["game_id"], games.isna(), "a match id")
    is_single = len(games.categories) == 1
    events = None if events is None else columns.as_table(events, "events")
    if events is not None and not is_single:
        columns.require_columns(events, ["game_id"], "events table of several matches")
    order = np.argsort(games.codes, kind="stable")
    ends = np.searchsorted(games.codes[order], np.arange(len(games.categories)), side="right")
    for game, positions in zip(games.categories, np.split(order, ends), strict=False):
        own = events
        if events is not None and "game_id" in events:
            own = events[normalise_ids(events["game_id"]).isin([game])]
        info = MatchInfo(game, pitch_length=length, pitch_width=width)
        yield build_match(info, source if is_single else source.iloc[positions], own), positions


def _bare_keepers(table: pd.DataFrame, positions: np.ndarray, timeline: Timeline) -> tuple[np.ndarray, ...]:
    """A bare table's keeper rows, even those that have no position, and their frames and teams."""
    kept = timeline.match.source_rows
    is_keeper = np.zeros(len(positions), bool)
    is_keeper[kept] = timeline.is_keeper
    if "is_goalkeeper" in table:
        is_keeper |= columns.flags(table["is_goalkeeper"].iloc[positions]) == 1

    # A row that the match left out takes its frame from those that it kept.
    period, number = (pd.factorize(table[name].iloc[positions])[0] for name in ("period_id", "frame_id"))
    key = number * (period.max() + 1) + period
    frame_of_key = np.full(key.max() + 1, -1)
    frame_of_key[key[kept]] = timeline.frame_of(np.arange(len(timeline.team)))
    rows = positions[is_keeper]
    return rows, frame_of_key[key[is_keeper]], _team_codes(timeline, table["team_id"].iloc[rows])


def _team_codes(timeline: Timeline, ids: pd.Series) -> np.ndarray:
    (codes,), labels = encode_ids(ids)
    teams = timeline.teams.tolist()
    labels = [label if label in teams else club_of(label, timeline.match.info) for label in labels]
    return np.array([teams.index(label) if label in teams else -1 for label in labels] + [-1])[codes]
