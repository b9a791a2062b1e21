"""From any reader's raw frames table to a validated match. Everything derived is derived here, once."""

from collections.abc import Iterable, Mapping

import pandas as pd

from ghost_platform.errors import InputError
from ghost_platform.tracking.cleaning import SHOOT_OUT_PERIOD, clean_rows
from ghost_platform.tracking.clock import match_clock_periods, within_period
from ghost_platform.tracking.ends import disagreements, ends_table, settle_ends, stated_ends
from ghost_platform.tracking.events import EventsError, read_events
from ghost_platform.tracking.geometry import check_pitch
from ghost_platform.tracking.keepers import infer_keepers, mark_keepers, note_absent_keepers
from ghost_platform.tracking.kinematics import fill_velocities
from ghost_platform.tracking.match import Match, MatchInfo
from ghost_platform.tracking.possession import fill_possession
from ghost_platform.tracking.rows import frames_table, read_rows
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

    Given values are kept. Velocities, possession and the carrier are derived where they are null, and so
    are keepers where `is_goalkeeper` is null or absent.

    Args:
        frames: One row per object per frame, in any order; ids of any type (categoricals are fastest).
        events: `period_id`, `time_seconds`, `type`, `team_id` and any optional columns; None if unknown.
        declared_ends: Whether the metadata has each (period, team) defend the far goal. It is only checked,
            except for snapshots, which are too few to settle it.
        dropped: What the reader has already left out, by reason.
        notes: What else the reader has to tell a person about this match.

    Raises:
        InputError: The tables cannot be used as they are.
    """
    length, width = info.pitch_length, info.pitch_width
    check_pitch(length, width)
    rows = read_rows(frames)
    mark_keepers(rows, info.goalkeeper_ids)
    left_out = clean_rows(rows, length, width)
    left_out.update(dropped)
    notes = list(notes)

    starts = rows.frame_starts()
    running_on = (
        () if info.snapshots else match_clock_periods(rows.period[starts[:-1]], rows.time[starts[:-1]])
    )
    rows.time = within_period(rows.period, rows.time, running_on)
    notes += [f"period {period}: times were on the match clock and now start at 0" for period in running_on]

    if info.snapshots and declared_ends:
        far, doubts = stated_ends(rows, declared_ends), list[str]()
    else:
        far, doubts = settle_ends(rows, length)
    if inferred := infer_keepers(rows, starts, far, length, width):
        notes.append(f"keepers inferred from their positions: {', '.join(inferred)}")
        far, doubts = settle_ends(rows, length)
    notes += note_absent_keepers(rows, len(starts) - 1)
    ends = ends_table(rows, far)
    notes += doubts + (disagreements(ends, declared_ends) if declared_ends else [])

    if not info.snapshots:
        fill_velocities(rows, starts)
    fill_possession(rows, starts, far, length, width)
    if events is not None:
        try:
            events, remarks = read_events(events, rows.teams)
            if not info.snapshots:
                period, time = events["period_id"].to_numpy(), events["time_seconds"].to_numpy()
                events["time_seconds"] = within_period(
                    period, time, match_clock_periods(period, time, running_on)
                )
        except InputError as error:
            raise EventsError(str(error)) from error
        notes += remarks
        in_shoot_out = events["period_id"] == SHOOT_OUT_PERIOD
        left_out["shoot_out_event"] = int(in_shoot_out.sum())
        events = events[~in_shoot_out] if in_shoot_out.any() else events
        if info.snapshots:
            strikes = named_frames(events, rows, starts)
        else:
            strikes = find_strikes(events, rows, starts, far, length, width)
        events = complete_shots(events, strikes, rows, starts, length, width)
    return Match(
        info=info,
        frames=frames_table(rows, info.match_id),
        events=events,
        ends=ends,
        dropped=dict(+left_out),
        notes=tuple(notes),
        source_rows=rows.source,
    )
