"""From any reader's raw frames table to a validated match. Everything derived is derived here, once."""

from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd

from ghost_platform.errors import InputError
from ghost_platform.tracking.cleaning import SHOOT_OUT_PERIOD, clean_rows
from ghost_platform.tracking.clock import match_clock_periods, within_period
from ghost_platform.tracking.ends import disagreements, ends_table, infer_ends
from ghost_platform.tracking.event_clock import ball_track, check_clock, event_places, on_frames_clock
from ghost_platform.tracking.events import EventsError, event_columns
from ghost_platform.tracking.geometry import check_pitch
from ghost_platform.tracking.keepers import infer_keepers, mark_keepers, note_absent_keepers
from ghost_platform.tracking.kinematics import fill_velocities
from ghost_platform.tracking.match import Match, MatchInfo
from ghost_platform.tracking.plausibility.ball import check_ball
from ghost_platform.tracking.plausibility.keepers import (
    doubt_keepers,
    drop_misplaced_keepers,
    drop_swapped_frames,
    unflag_second_keepers,
)
from ghost_platform.tracking.plausibility.motion import check_heights, check_motion
from ghost_platform.tracking.plausibility.pitch import check_goals
from ghost_platform.tracking.plausibility.presence import drop_bench, drop_frozen, drop_placeholders
from ghost_platform.tracking.plausibility.scenes import Review
from ghost_platform.tracking.possession import fill_possession
from ghost_platform.tracking.rows import MAX_PERIOD, frames_table, read_rows
from ghost_platform.tracking.shot_details import complete_shots
from ghost_platform.tracking.strikes import find_strikes, named_frames


def build_match(
    info: MatchInfo,
    frames: pd.DataFrame,
    events: pd.DataFrame | None = None,
    *,
    declared_ends: Mapping[tuple[int, str], bool] | None = None,
    dropped: Mapping[str, int] | None = None,
    notes: Iterable[str] = (),
) -> Match:
    """Validate one match, or one frame of it, and derive what its provider left out.

    Given values are kept, unless they cannot be true of real play. Velocities, possession and the carrier
    are derived where they are null, and so are keepers where `is_goalkeeper` is null or absent.

    Args:
        frames: One row per object per frame, in any order; ids of any type (categoricals are fastest).
        events: `period_id`, `time_seconds`, `type`, `team_id` and any optional columns; None if unknown.
        declared_ends: Whether the metadata has each (period, team) defend the far goal. It is only checked.
        dropped: What the reader has already left out, by reason.
        notes: What else the reader has to tell a person about this match.

    Raises:
        InputError: The tables cannot be used as they are.
    """
    length, width = info.pitch_length, info.pitch_width
    check_pitch(length, width)
    rows = read_rows(frames)
    mark_keepers(rows, info.goalkeeper_ids)
    review = Review(rows, length, width, clean_rows(rows, length, width), list(notes))
    review.dropped.update(dropped)

    first = rows.frame_starts()[:-1]
    running_on = () if info.snapshots else match_clock_periods(rows.period[first], rows.time[first])
    rows.time = within_period(rows.period, rows.time, running_on)
    review.notes += [
        f"period {period}: times were on the match clock and now start at 0" for period in running_on
    ]

    check_heights(review)
    far = _review_snapshots(review, info.away_team_id) if info.snapshots else _review_tracking(review)
    starts, ends = rows.frame_starts(), ends_table(rows, far)
    review.notes += disagreements(ends, declared_ends or {})
    fill_possession(rows, starts, far, length, width)
    check_goals(review, far, info.snapshots)
    if events is not None:
        try:
            events = _place_events(events, review, far, running_on, info.snapshots)
        except InputError as error:
            raise EventsError(str(error)) from error
    return Match(
        info=info,
        frames=frames_table(rows, info.match_id),
        events=events,
        ends=ends,
        dropped=dict(+review.dropped),
        notes=tuple(review.notes),
        source_rows=rows.source,
        running_on=running_on,
        bad_spans=tuple(review.bad_spans),
    )


def _review_tracking(review: Review) -> np.ndarray:
    """Find the keepers, the ends and the velocities, on what is left after the checks. Returns `far`."""
    rows, length, width = review.rows, review.length, review.width
    for check in (drop_placeholders, drop_bench, drop_frozen, doubt_keepers):
        check(review)
    far, doubts = infer_ends(rows, length)
    if inferred := infer_keepers(rows, rows.frame_starts(), far, length, width):
        review.notes.append(f"keepers inferred from their positions: {', '.join(inferred)}")
        review.look_again()
        far, doubts = infer_ends(rows, length)
    review.notes += note_absent_keepers(rows, len(rows.frame_starts()) - 1) + doubts
    unflag_second_keepers(review, far)
    drop_swapped_frames(review, far)
    check_ball(review)
    check_motion(review)
    fill_velocities(rows, rows.frame_starts())
    return far


def _review_snapshots(review: Review, away_team_id: str | None) -> np.ndarray:
    """Event data does not say which end is whose, so its away team defends the far goal throughout."""
    far = np.zeros((MAX_PERIOD + 1, 2), bool)
    far[:, : len(review.rows.teams)] = [team == away_team_id for team in review.rows.teams]
    drop_misplaced_keepers(review, far)
    return far


def _place_events(
    table: pd.DataFrame, review: Review, far: np.ndarray, running_on: tuple[int, ...], snapshots: bool
) -> pd.DataFrame:
    """The events on the frames' clock, each shot with its frame."""
    rows, length, width = review.rows, review.length, review.width
    events, remarks = event_columns(table, rows.teams)
    review.notes += remarks
    if (in_shoot_out := events["period_id"] == SHOOT_OUT_PERIOD).any():
        review.dropped["shoot_out_event"] = int(in_shoot_out.sum())
        events = {name: values[~in_shoot_out] for name, values in events.items()}
    starts = rows.frame_starts()
    if snapshots:
        return complete_shots(events, named_frames(events, rows, starts), rows, starts, length, width)
    ball = ball_track(rows.period, rows.time, rows.x, rows.y, rows.is_ball, length=length, width=width)
    period = events["period_id"]
    events["time_seconds"] = time = on_frames_clock(period, events["time_seconds"], ball, running_on)
    check_clock(period, time, event_places(events["type"], length, width), ball, are_stoppages=True)
    strikes = find_strikes(events, rows, starts, far, length, width)
    return complete_shots(events, strikes, rows, starts, length, width)
