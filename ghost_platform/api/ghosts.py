"""Features and ghosts for matches, bare frames and SPADL actions."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ghost_platform.api.model import resolve_model
from ghost_platform.errors import InputError
from ghost_platform.goalkeeper.densities import Grid
from ghost_platform.goalkeeper.model import KeeperModel
from ghost_platform.goalkeeper.placement import GHOST_COLUMNS, STATUSES, nearest_frames, place_ghosts
from ghost_platform.goalkeeper.rows import features
from ghost_platform.goalkeeper.rows.timeline import Timeline
from ghost_platform.providers.loading import load_match
from ghost_platform.tracking import columns
from ghost_platform.tracking.assembly import build_match
from ghost_platform.tracking.geometry import PITCH_LENGTH_M, PITCH_WIDTH_M
from ghost_platform.tracking.ids import encode_ids, normalise_ids
from ghost_platform.tracking.match import Match, MatchInfo
from ghost_platform.tracking.rows import REQUIRED_COLUMNS
from ghost_platform.tracking.sides import club_of


def keeper_features(match: Any, sample_hz: float | None = None, grid: Grid | None = None) -> pd.DataFrame:
    """Each keeper in each frame with players: keys, `gk_x`, `gk_y`, `excluded` and the features.

    Args:
        match: A match, its folder or a kloppy dataset.
        sample_hz: Keep about this many frames a second.
        grid: The grid that `outside_grid` refers to.
    """
    return features.keeper_features(load_match(match), sample_hz, grid)


def compute_ghost_gk(
    frames: Any,
    model: KeeperModel | str | Path = "default",
    *,
    pitch_length: float = PITCH_LENGTH_M,
    pitch_width: float = PITCH_WIDTH_M,
    events: pd.DataFrame | None = None,
) -> pd.DataFrame:
    """A copy of the frames, in their order, with the ghost columns on keepers' rows.

    `frames` is a frames table of one or more matches, a match, its folder or a kloppy dataset.
    The keywords describe a bare table; a match carries its own.
    """
    model = resolve_model(model)
    source = frames if isinstance(frames, pd.DataFrame) else load_match(frames)
    table = source.frames if isinstance(source, Match) else source
    result = _GhostColumns(len(table), None)
    for match, positions in _matches(source, pitch_length, pitch_width, events):
        timeline = Timeline(match)
        if positions is None:
            rows = np.flatnonzero(timeline.is_keeper)
            frame, team = timeline.frame_of(rows), timeline.team[rows]
        else:
            rows, frame, team = _bare_keepers(table, positions, timeline)
        result.fill(rows, *place_ghosts(model, timeline, frame, team))
    return result.beside(table)


def add_ghost_gk(
    actions: pd.DataFrame,
    frames: Any,
    model: KeeperModel | str | Path = "default",
    *,
    pitch_length: float = PITCH_LENGTH_M,
    pitch_width: float = PITCH_WIDTH_M,
    events: pd.DataFrame | None = None,
) -> pd.DataFrame:
    """A copy of SPADL actions with the ghost of the keeper whose team is not acting.

    An action needs a frame at most 0.2 s away. The other arguments are those of `compute_ghost_gk`.
    """
    columns.require_columns(actions, ("game_id", "period_id", "time_seconds", "team_id"), "actions table")
    model, games = resolve_model(model), normalise_ids(actions["game_id"])
    result, tracked = _GhostColumns(len(actions), "no_frame"), []
    source = frames if isinstance(frames, pd.DataFrame) else load_match(frames)
    for match, _ in _matches(source, pitch_length, pitch_width, events):
        tracked.append(match.info.match_id)
        rows = np.flatnonzero(games.isin([match.info.match_id]))
        own, timeline = actions.iloc[rows], Timeline(match)
        acting = _team_codes(timeline, own["team_id"])
        strangers = (acting < 0) & own["team_id"].notna().to_numpy()
        columns.refuse_rows(own["team_id"], strangers, " or ".join(timeline.teams))
        defending = np.where(acting < 0, -1, 1 - acting)
        result.fill(rows, *place_ghosts(model, timeline, nearest_frames(timeline, own), defending))
    if len(actions) and not games.isin(tracked).any():
        raise InputError(
            f"No action is of a tracked match: game_id is {games[0]} in one and {tracked} in the other."
        )
    return result.beside(actions)


class _GhostColumns:
    def __init__(self, n_rows: int, status: str | None) -> None:
        self.values = np.full((len(GHOST_COLUMNS), n_rows), np.nan)
        self.status = np.full(n_rows, -1 if status is None else STATUSES.index(status), np.int8)

    def fill(self, rows: np.ndarray, values: np.ndarray, status: np.ndarray) -> None:
        self.values[:, rows], self.status[rows] = values.T, status

    def beside(self, table: pd.DataFrame) -> pd.DataFrame:
        added = dict(zip(GHOST_COLUMNS, self.values, strict=True))
        added["ghost_gk_status"] = pd.Categorical.from_codes(self.status, STATUSES)
        if earlier := [name for name in added if name in table]:
            table = table.drop(columns=earlier)
        return pd.concat([table, pd.DataFrame(added, table.index, copy=False)], axis=1)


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
