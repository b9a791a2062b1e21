"""Features and ghosts for matches, bare frames and SPADL actions."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ghost_platform.api.model import resolve_model
from ghost_platform.errors import InputError
from ghost_platform.goalkeeper import features
from ghost_platform.goalkeeper.densities import Grid
from ghost_platform.goalkeeper.model import KeeperModel
from ghost_platform.goalkeeper.placement import (
    GHOST_COLUMNS,
    STATUSES,
    link_actions,
    link_keepers,
    place_ghosts,
)
from ghost_platform.goalkeeper.samples import keeper_samples
from ghost_platform.providers.loading import load_match
from ghost_platform.tracking import columns
from ghost_platform.tracking.assembly import build_match
from ghost_platform.tracking.geometry import PITCH_LENGTH_M, PITCH_WIDTH_M
from ghost_platform.tracking.ids import normalise_ids
from ghost_platform.tracking.match import Match, MatchInfo
from ghost_platform.tracking.rows import REQUIRED_COLUMNS


def keeper_features(match: Any, sample_hz: float | None = None, grid: Grid | None = None) -> pd.DataFrame:
    """One row per keeper per frame that has players: keys, `gk_x`, `gk_y`, `excluded` and the features.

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
        if positions is None:
            rows = np.flatnonzero(match.frames["is_goalkeeper"])
            keepers = match.frames[["period_id", "frame_id", "team_id"]].iloc[rows]
        else:
            rows, keepers = _bare_keepers(table, positions, match)
        samples = keeper_samples(match)
        result.fill(rows, *place_ghosts(model, match, samples, link_keepers(samples, keepers)))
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

    Each action links to the nearest frame within 0.2 s. The other arguments are those of `compute_ghost_gk`.
    """
    columns.require_columns(actions, ("game_id", "period_id", "time_seconds", "team_id"), "actions table")
    model, games = resolve_model(model), normalise_ids(actions["game_id"])
    result, tracked = _GhostColumns(len(actions), "no_frame"), []
    source = frames if isinstance(frames, pd.DataFrame) else load_match(frames)
    for match, _ in _matches(source, pitch_length, pitch_width, events):
        tracked.append(match.info.match_id)
        rows = np.flatnonzero(games.isin([match.info.match_id]))
        own, teams = actions.iloc[rows], match.frames["team_id"].cat.categories
        acting = normalise_ids(own["team_id"])
        columns.refuse_rows(own["team_id"], acting.notna() & ~acting.isin(teams), " or ".join(teams))
        samples = keeper_samples(match)
        result.fill(rows, *place_ghosts(model, match, samples, link_actions(samples, own)))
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
        ghosts = pd.DataFrame(added, table.index, copy=False)
        return pd.concat([table.drop(columns=ghosts.columns, errors="ignore"), ghosts], axis=1)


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


def _bare_keepers(
    table: pd.DataFrame, positions: np.ndarray, match: Match
) -> tuple[np.ndarray, pd.DataFrame]:
    """A bare table's keeper rows, even those with no position, and their keys in the match."""
    kept = positions[match.source_rows]
    is_keeper = np.zeros(len(table), bool)
    is_keeper[kept] = match.frames["is_goalkeeper"]
    if "is_goalkeeper" in table:
        is_keeper[positions] |= columns.flags(table["is_goalkeeper"].iloc[positions]) == 1
    rows = np.flatnonzero(is_keeper)

    # The match may number frames in its own way, so each takes the numbers of a row that was kept.
    periods, frame_ids = (pd.factorize(table[name].iloc[positions])[0] for name in ("period_id", "frame_id"))
    frame = frame_ids * (periods.max() + 1) + periods
    kept_row = np.full(frame.max() + 1, -1)
    kept_row[frame[match.source_rows]] = np.arange(len(kept))
    like = kept_row[frame[np.searchsorted(positions, rows)]]
    keys = {
        name: np.where(like >= 0, match.frames[name].to_numpy()[like], -1)
        for name in ("period_id", "frame_id")
    }
    return rows, pd.DataFrame({**keys, "team_id": normalise_ids(table["team_id"].iloc[rows])})
