"""Freeze frames and 360 frames as a frames table, with the ball alone in the seconds before each."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from math import dist
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ghost_platform.errors import InputError
from ghost_platform.providers.statsbomb import grid
from ghost_platform.providers.statsbomb.actions import (
    KEEPER,
    Action,
    mistaken_keeper,
    name_in,
    named_players,
    opponent,
)
from ghost_platform.providers.statsbomb.ball_path import BallPath
from ghost_platform.tracking.ids import normalise_id
from ghost_platform.tracking.match import MatchInfo

PATH_HZ = 2
PATH_SECONDS = 15
_FARTHEST_ACTOR = 15.0


class Figure(NamedTuple):
    """A player in a snapshot, on the grid as the acting team sees it."""

    player: str | None
    team: str
    is_keeper: bool
    x: float
    y: float


class Snapshot(NamedTuple):
    action: Action
    figures: list[Figure]


def take_snapshots(
    actions: Sequence[Action], three_sixty: Sequence[Mapping[str, Any]], teams: Sequence[str]
) -> tuple[list[Snapshot], Counter[str]]:
    """One snapshot for each shot, and one for each other instant with a 360 frame; and what was left out."""
    snapshots = [
        Snapshot(shot, _shot_figures(shot, teams))
        for shot in actions
        if shot.kind == "Shot" and named_players(shot)
    ]
    dropped: Counter[str] = Counter()
    frames = {frame["event_uuid"]: frame["freeze_frame"] for frame in three_sixty}
    framed = [action for action in actions if action.raw.get("id") in frames]
    if frames and not framed:
        raise InputError("none of its 360 frames is of one of its events; are they another match's?")
    dropped["frame_without_event"] = len(frames) - len(framed)
    dropped["duplicate_frame"] = len(three_sixty) - len(frames)

    bare = [shot for shot in actions if shot.kind == "Shot" and not named_players(shot)]
    for shot in bare:
        figures = list(_figures_360(shot, frames.get(shot.raw.get("id")) or [], teams))
        snapshots.append(Snapshot(shot, _with_actor(shot, figures)))
    taken = {(shot.period, shot.time) for shot, _ in snapshots}
    # Of the events of one instant, one that is at the ball says where the ball is.
    for action in sorted(framed, key=lambda action: not action.is_at_ball):
        entries = frames[action.raw["id"]]
        if (action.period, action.time) in taken:
            dropped["duplicate_frame"] += action.kind != "Shot" or bool(named_players(action))
        elif not entries or _is_of_another_event(action, entries):
            dropped["frame_without_event"] += 1
        else:
            taken.add((action.period, action.time))
            snapshots.append(Snapshot(action, list(_figures_360(action, entries, teams))))
    snapshots.sort(key=lambda each: (each.action.period, each.action.time, each.action.raw.get("index", 0)))
    return snapshots, dropped


def _shot_figures(shot: Action, teams: Sequence[str]) -> list[Figure]:
    figures = [
        Figure(
            normalise_id((entry.get("player") or {}).get("id")),
            shot.team if entry["teammate"] else opponent(shot.team, teams),
            name_in(entry, "position") == KEEPER,
            *shot.centred(entry["location"]),
        )
        for entry in named_players(shot)
    ]
    if (mistaken := mistaken_keeper(shot)) is not None:
        defending = opponent(shot.team, teams)
        figures[mistaken] = figures[mistaken]._replace(player=shot.keepers.get(defending), team=defending)
    return _with_actor(shot, figures)


def _with_actor(shot: Action, figures: list[Figure]) -> list[Figure]:
    if shot.player and any(figure.player == shot.player for figure in figures):
        return figures
    return [Figure(shot.player, shot.team, name_in(shot.raw, "position") == KEEPER, *shot.start), *figures]


def _figures_360(
    action: Action, entries: Sequence[Mapping[str, Any]], teams: Sequence[str]
) -> Iterator[Figure]:
    """In a duel the frame's actor can be the opponent, who is not the event's player."""
    for entry in entries:
        team = action.team if entry["teammate"] else opponent(action.team, teams)
        player = action.player if entry.get("actor") and entry["teammate"] else None
        keeper = action.keepers.get(team)
        is_keeper = bool(entry["keeper"]) or (player is not None and player == keeper)
        yield Figure(keeper if is_keeper else player, team, is_keeper, *action.centred(entry["location"]))


def _is_of_another_event(action: Action, entries: Sequence[Mapping[str, Any]]) -> bool:
    """A frame can be of another moment, or of the other side of a duel, which faces the other way."""
    actor = next((entry["location"][:2] for entry in entries if entry.get("actor")), None)
    return bool(actor and action.raw.get("location") and dist(actor, action.start) > _FARTHEST_ACTOR)


def frames_table(
    snapshots: Sequence[Snapshot], actions: Sequence[Action], teams: Sequence[str], info: MatchInfo
) -> tuple[pd.DataFrame, np.ndarray]:
    """The raw frames, and each snapshot's frame id. The first of `teams` attacks to the right throughout."""
    shown = [snapshot.action for snapshot in snapshots]
    period, time = np.array([a.period for a in shown]), np.array([a.time for a in shown])
    attacks_left = np.array([action.team == teams[1] for action in shown])
    is_at_ball = np.array([action.is_at_ball for action in shown])
    starts = np.array([action.start if action.is_at_ball else (np.nan, np.nan) for action in shown])
    ball = grid.in_metres(starts, attacks_left, info)
    holder = np.array([teams.index(action.possession) for action in shown])

    frames = [(period, time, ball, holder)]
    for number in np.unique(period):
        path, here = BallPath([a for a in actions if a.period == number], teams, info), period == number
        ball[here & ~is_at_ball] = path.at(time[here & ~is_at_ball])[0]
        steps = np.ceil(time[here, None] * PATH_HZ) - np.arange(1, PATH_SECONDS * PATH_HZ + 1)
        before = np.setdiff1d(steps / PATH_HZ, time[here])
        points, holders = path.at(before)
        known = np.isfinite(points[:, 0])
        frames.append((np.full(known.sum(), number), before[known], points[known], holders[known]))
    period, time, ball, holder = map(np.concatenate, zip(*frames, strict=True))
    frame_id = np.argsort(np.lexsort((time, period)))

    figures = [figure for snapshot in snapshots for figure in snapshot.figures]
    player, team, is_keeper, x, y = zip(*figures, strict=True)
    of_figure = np.repeat(np.arange(len(shown)), [len(snapshot.figures) for snapshot in snapshots])
    of_ball = np.flatnonzero(np.isfinite(ball[:, 0]))
    frame, nobody = np.append(of_figure, of_ball), (None,) * len(of_ball)
    points = np.vstack(
        [grid.in_metres(np.column_stack([x, y]), attacks_left[of_figure], info), ball[of_ball]]
    )

    def per_ball(values: Sequence[Any], otherwise: Any) -> np.ndarray:
        return np.array([*values, *[otherwise] * (len(time) - len(shown))])[of_ball]

    heights = [(a.raw["location"][2:] or [np.nan])[0] if a.is_at_ball else np.nan for a in shown]
    carriers = [a.player if a.is_at_ball or a.kind == "Goal Keeper" else None for a in shown]
    table = {
        "period_id": period[frame],
        "frame_id": frame_id[frame],
        "time_seconds": time[frame],
        "player_id": np.array(player + nobody, object),
        "team_id": np.array(team + nobody, object),
        "is_ball": np.arange(len(frame)) >= len(figures),
        "is_goalkeeper": np.append(is_keeper, np.zeros(len(of_ball), bool)),
        "x": points[:, 0],
        "y": points[:, 1],
        "z": np.append(np.full(len(figures), np.nan), per_ball(heights, np.nan) * grid.YARD_M),
        "possession_team_id": pd.Categorical.from_codes(holder[frame], teams),
        "ball_carrier_id": np.append(np.array(carriers, object)[of_figure], np.array(nobody)),
        "ball_state": pd.Categorical.from_codes(np.zeros(len(frame), np.int8), ["alive"]),
        "visibility": np.append(np.ones(len(figures), bool), per_ball(is_at_ball.tolist(), False)),
    }
    return pd.DataFrame(table), frame_id[: len(shown)]
