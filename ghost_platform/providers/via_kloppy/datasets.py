"""A kloppy `TrackingDataset` as a match: its objects become columns, in metres from a corner."""

from array import array
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import UTC
from typing import Any

import numpy as np
import pandas as pd
from kloppy.domain import (
    Dataset,
    EventDataset,
    Ground,
    NormalizedPitchDimensions,
    Orientation,
    PositionType,
    Provider,
    TrackingDataset,
    VerticalOrientation,
)

from ghost_platform.errors import InputError
from ghost_platform.providers.reader import RawMatch
from ghost_platform.providers.via_kloppy.event_datasets import raw_event_match
from ghost_platform.tracking.geometry import PITCH_LENGTH_M, PITCH_WIDTH_M
from ghost_platform.tracking.ids import normalise_id
from ghost_platform.tracking.match import Match, MatchInfo

_CROSSBAR_M = 2.44
_SNAPPED_M = 0.1


def match_from_dataset(dataset: Any) -> Match:
    if not isinstance(dataset, TrackingDataset | EventDataset):
        raise InputError(
            f"expected a path, a Match, a frames table or a kloppy dataset, not {type(dataset).__name__}"
        )
    info = dataset_info(dataset, default_id="kloppy")
    if isinstance(dataset, EventDataset):
        return raw_event_match(dataset, info).build(info)
    raw = raw_tracking_match([dataset], info, {})
    if dataset.metadata.provider == Provider.SKILLCORNER:
        raw = replace(raw, notes=["kloppy drops SkillCorner's is_detected flag; load the files to keep it"])
    elif dataset.metadata.provider == Provider.PFF:
        raw = _without_gradients_faults(raw)
    return raw.build(info)


def raw_tracking_match(
    datasets: Sequence[TrackingDataset], info: MatchInfo, dropped: Mapping[str, int]
) -> RawMatch:
    """Consecutive parts of one match as one table. `dropped` is what has been left out of them."""
    periods = [[frame.period for frame in dataset.records] for dataset in datasets]
    parts = [
        _dataset_frames(dataset, info) for dataset, own in zip(datasets, periods, strict=True) if any(own)
    ]
    if not parts:
        raise InputError("it holds no frame of any period that the metadata lists")
    outside = sum(period is None for own in periods for period in own)
    return RawMatch(
        pd.concat(parts, ignore_index=True), dropped={**dropped, "frame_outside_periods": outside}
    )


def _without_gradients_faults(raw: RawMatch) -> RawMatch:
    """kloppy reads the smoothed ball, which runs straight to its next carrier, even if he is a keeper."""
    frames = raw.frames
    if (frames["period_id"] > 2).any():
        raise InputError(
            "kloppy turns Gradient's extra time off the pitch, and keeps lists that hold the wrong team; "
            "load the match from its files"
        )
    keys = ["period_id", "frame_id"]
    balls = frames[frames["is_ball"]].reset_index()
    both = frames[~frames["is_ball"]].merge(
        balls[[*keys, "x", "y", "index"]], on=keys, suffixes=("", "_ball")
    )
    carriers = both[np.hypot(both["x"] - both["x_ball"], both["y"] - both["y_ball"]) < _SNAPPED_M]
    is_keeper = (
        carriers.groupby("index")["is_goalkeeper"].max().astype(float).fillna(0).reindex(balls["index"])
    )
    telling = is_keeper.index[is_keeper.isna() & (is_keeper.bfill() == 1)]
    note = "kloppy reads Gradient's smoothed ball, metres from the measured one; load the files to have that"
    return RawMatch(
        frames.drop(index=telling), dropped={**raw.dropped, "ball_astray": len(telling)}, notes=[note]
    )


def dataset_info(dataset: Dataset, default_id: str = "") -> MatchInfo:
    metadata = dataset.metadata
    pitch, date = metadata.pitch_dimensions, metadata.date
    side = {team.ground: normalise_id(team.team_id) for team in metadata.teams}
    players = [player for team in metadata.teams for player in team.players]
    return MatchInfo(
        match_id=normalise_id(metadata.game_id) or default_id,
        provider=metadata.provider.value if metadata.provider else "kloppy",
        kickoff=date and (date.astimezone(UTC) if date.tzinfo else date.replace(tzinfo=UTC)),
        round=normalise_id(metadata.game_week),
        pitch_length=float((pitch and pitch.pitch_length) or PITCH_LENGTH_M),
        pitch_width=float((pitch and pitch.pitch_width) or PITCH_WIDTH_M),
        home_team_id=side.get(Ground.HOME),
        away_team_id=side.get(Ground.AWAY),
        team_names={str(team.team_id): str(team.name) for team in metadata.teams if team.name},
        player_names={str(player.player_id): str(player.name) for player in players if player.name},
    )


def _dataset_frames(dataset: TrackingDataset, info: MatchInfo) -> pd.DataFrame:
    """The raw frames table of a dataset in any of kloppy's coordinate systems and orientations."""
    if dataset.metadata.orientation in (Orientation.BALL_OWNING_TEAM, Orientation.ACTION_EXECUTING_TEAM):
        dataset = dataset.transform(to_orientation=Orientation.STATIC_HOME_AWAY)
    pitch = dataset.metadata.pitch_dimensions
    if pitch is None or pitch.x_dim.max is None or pitch.y_dim.max is None:
        raise InputError("the metadata gives no pitch size, so the positions cannot be put in metres")
    if pitch.standardized and not isinstance(pitch, NormalizedPitchDimensions):
        # Opta's and StatsBomb's grids are not linear in metres, and kloppy knows their markings.
        dataset = dataset.transform(to_coordinate_system=Provider.KLOPPY)

    frames = [frame for frame in dataset.records if frame.period is not None]
    codes: dict[Any, int] = {None: 0}
    who, sizes, xy, heights = array("i"), [], array("d"), []
    for frame in frames:
        before, ball = len(who), frame.ball_coordinates
        for player, point in ((None, ball), *frame.players_coordinates.items()):
            if point is not None and point.x is not None and point.y is not None:
                who.append(codes.setdefault(player, len(codes)))
                xy.extend((point.x, point.y))
        sizes.append(len(who) - before)
        heights.append(getattr(ball, "z", None))

    players = list(codes)[1:]
    code, frame_of_row = np.array(who), np.repeat(np.arange(len(frames)), sizes)
    x, y, z = _in_metres(dataset, info, np.array(xy).reshape(-1, 2), np.array(heights, float))

    def per_frame(values: list[Any]) -> Any:
        return pd.Categorical(values).take(frame_of_row)

    def per_player(values: list[Any]) -> Any:
        return pd.Categorical([None, *values]).take(code)

    return pd.DataFrame(
        {
            "period_id": np.array([frame.period.id for frame in frames], np.int8)[frame_of_row],
            "frame_id": np.array([frame.frame_id for frame in frames], np.int64)[frame_of_row],
            "time_seconds": np.array([frame.timestamp.total_seconds() for frame in frames])[frame_of_row],
            "player_id": per_player([normalise_id(player.player_id) for player in players]),
            "team_id": per_player([_team_id(player.team) for player in players]),
            "is_ball": code == 0,
            "is_goalkeeper": pd.array([False, *map(_is_keeper, players)], "boolean").take(code),
            "x": x,
            "y": y,
            "z": np.where(code == 0, z[frame_of_row], np.nan).astype(np.float32),
            "possession_team_id": per_frame([_team_id(frame.ball_owning_team) for frame in frames]),
            "ball_state": per_frame([frame.ball_state and frame.ball_state.value for frame in frames]),
        }
    )


def _in_metres(
    dataset: TrackingDataset, info: MatchInfo, xy: np.ndarray, z: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    metadata = dataset.metadata
    pitch = metadata.pitch_dimensions
    along = (xy[:, 0] - pitch.x_dim.min) / (pitch.x_dim.max - pitch.x_dim.min) - 0.5
    across = (xy[:, 1] - pitch.y_dim.min) / (pitch.y_dim.max - pitch.y_dim.min) - 0.5
    system = metadata.coordinate_system
    runs_down = system is None or system.vertical_orientation == VerticalOrientation.TOP_TO_BOTTOM
    # Metrica's y runs down. kloppy turns it up for CSV (whose teams are "home" and "away") but not for
    # EPTS, and labels both as running down.
    if metadata.provider == Provider.METRICA and metadata.teams[0].team_id == "home":
        runs_down = not runs_down
    # Shares of the pitch scale with a size from match.json; measured distances never do.
    scaled = isinstance(pitch, NormalizedPitchDimensions)
    length = info.pitch_length if scaled else float(pitch.pitch_length or info.pitch_length)
    width = info.pitch_width if scaled else float(pitch.pitch_width or info.pitch_width)
    return (
        (info.pitch_length / 2 + along * length).astype(np.float32),
        (info.pitch_width / 2 + (-across if runs_down else across) * width).astype(np.float32),
        z * _CROSSBAR_M / (pitch.goal_height or _CROSSBAR_M),
    )


def _team_id(team: Any) -> str | None:
    return None if team is None else normalise_id(team.team_id)


def _is_keeper(player: Any) -> bool | None:
    """None where the roster does not say, as for most substitutes. Hawk-Eye's roles are plain words."""
    position = player.starting_position
    if position in (None, PositionType.Unknown):
        return None
    return position in (PositionType.Goalkeeper, "Goalkeeper")
