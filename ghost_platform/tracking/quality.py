"""The data-quality table of a match: coverage, gaps, keepers, and what was dropped and why."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from ghost_platform.tracking.clock import frame_step, longest_step
from ghost_platform.tracking.geometry import turn
from ghost_platform.tracking.match import Match
from ghost_platform.tracking.rows import frame_starts

Measure = tuple[str, float, str]

_DROPPED = {
    "no_position": "rows with no position, or a placeholder for one",
    "official": "rows of match officials",
    "no_team": "rows of objects that belong to no team",
    "frame_outside_periods": "frames in no period that the feed or its metadata states, such as half-time",
    "shoot_out": "rows of a penalty shoot-out",
    "shoot_out_event": "events of a penalty shoot-out",
    "frame_without_format": "lines whose frame number lies in none of the metadata's format blocks",
    "frame_without_event": "360 frames that are empty, or not of an event in the file",
    "frame_of_swapped_lists": "frames of a period in which each team's players are listed as the other's",
    "far_off_pitch": "rows over 40 m beyond the lines",
    "on_bench": "rows of players who stay beyond the lines, as substitutes do",
    "frozen": "rows of a keeper or the ball that stay at one point while play goes on",
    "teams_swapped": "rows of frames in which the teams are the wrong way round",
    "keeper_astray": "snapshot rows of a keeper who is alone at the other team's end",
    "ball_astray": "rows of a ball that is mirrored or late for a while, or is drawn toward a keeper",
    "duplicate": "rows that repeat an object within a frame; the first was kept",
    "duplicate_frame": "repeats of a whole frame; the first was kept",
}
_PILE_UP_BIN_M = 0.25
_PILE_UP_FROM_M = 20.0


def quality_table(match: Match) -> pd.DataFrame:
    """One row per measure or note: `game_id`, `topic`, `measure`, `value` and `detail`."""
    starts = frame_starts(match.frames["period_id"].to_numpy(), match.frames["frame_id"].to_numpy())[:-1]
    firsts = match.frames[["period_id", "time_seconds", "ball_state", "possession_team_id"]].iloc[starts]
    topics = {
        "coverage": _coverage(match, starts, firsts),
        "gaps": () if match.info.snapshots else _gaps(firsts),
        "keepers": _keepers(match),
        "events": _events(match.events),
        "dropped": (
            (reason, count, _DROPPED.get(reason, "left out by the provider's reader"))
            for reason, count in ({"duplicate": 0} | dict(match.dropped)).items()
        ),
        "notes": (("note", np.nan, note) for note in match.notes),
    }
    rows = [(match.info.match_id, topic, *row) for topic, measures in topics.items() for row in measures]
    table = pd.DataFrame(rows, columns=["game_id", "topic", "measure", "value", "detail"])
    return table.astype({"value": "float64"})


def _coverage(match: Match, starts: np.ndarray, firsts: pd.DataFrame) -> Iterator[Measure]:
    frames = match.frames
    team = frames["team_id"].cat.codes.to_numpy()
    sides = np.array([np.add.reduceat(team == side, starts, dtype=np.int32) for side in (0, 1)])
    peopled = sides.any(axis=0)
    span = firsts.groupby("period_id")["time_seconds"].agg(np.ptp)
    state = firsts["ball_state"]
    if match.info.snapshots:
        yield "frames", int(peopled.sum()), "snapshots of the players, at shots and in 360 frames"
        yield "ball_frames", int((~peopled).sum()), "frames of the ball alone, along its path between events"
    else:
        yield "frames", len(starts), "frames with at least one position"
    yield "periods", len(span), "periods with frames"
    yield "players_per_frame", sides.sum() / max(peopled.sum(), 1), "in frames with any player"
    yield "crowded_frames", int((sides > 11).any(axis=0).sum()), "frames with over 11 players on a side"
    yield "anonymous_rows", (frames["player_id"].isna() & (team >= 0)).sum(), "players with a team but no id"
    if match.info.snapshots:
        return
    yield "minutes", span.sum() / 60, "from each period's first frame to its last"
    yield "frame_rate_hz", 1 / frame_step(firsts["time_seconds"].to_numpy()), "from the usual time step"
    yield "ball_share", frames["is_ball"].sum() / len(starts), "frames with the ball"
    yield "players_share", peopled.mean(), "frames with any player"
    yield "possession_share", firsts["possession_team_id"].notna().mean(), "frames with a team in possession"
    yield (
        "dead_ball_share",
        (state == "dead").mean() if state.notna().any() else np.nan,
        "frames marked as dead",
    )
    alive = (state == "alive").to_numpy()
    yield "alive_without_players", (alive & ~peopled).sum(), "frames with a live ball but no players"


def _gaps(firsts: pd.DataFrame) -> Iterator[Measure]:
    time = firsts["time_seconds"].to_numpy()
    steps = np.diff(time)[np.diff(firsts["period_id"]) == 0]
    gaps = steps[steps > longest_step(time)]
    yield "gaps", len(gaps), "breaks within a period; no velocity spans one"
    yield "gap_seconds", gaps.sum(), "their total length"
    yield "longest_gap_seconds", gaps.max(initial=0), "the longest of them"


def _keepers(match: Match) -> Iterator[Measure]:
    frames = match.frames
    keepers = frames[frames["is_goalkeeper"]]
    keys = ["period_id", "frame_id"]
    peopled = len(frame_starts(*(frames[key].to_numpy()[~frames["is_ball"]] for key in keys))) - 1
    flags = keepers["visibility"].dropna().astype(bool)
    present = len(keepers.drop_duplicates([*keys, "team_id"]))
    yield "keepers", keepers["player_id"].nunique(), "players who kept goal"
    yield "keeper_share", present / (2 * peopled), "how often a team's keeper is in a frame with players"
    yield "keeper_seen_share", flags.mean(), "keeper rows that were seen, not extrapolated"

    far = match.defends_far_goal[keepers["period_id"], keepers["team_id"].array.codes]
    depth, _ = turn(keepers["x"], keepers["y"], far, match.info.pitch_length, match.info.pitch_width)
    if pile := _pile_up(depth):
        yield "keeper_pile_up_share", pile[1], f"keeper rows at {pile[0]:.1f} m from goal: the feed caps them"


def _pile_up(depth: np.ndarray) -> tuple[float, float] | None:
    """Where keepers stack up far from goal with hardly any beyond, and the share of rows there."""
    advanced = depth[depth >= _PILE_UP_FROM_M]
    bins = np.round(advanced / _PILE_UP_BIN_M).astype(int)
    counts = np.bincount(bins, minlength=1)
    peak = int(counts.argmax())
    before, beyond = counts[max(peak - 8, 0) : peak], counts[peak + 2 :]
    if counts[peak] < 20 or counts[peak] < 5 * max(np.median(before), 1) or beyond.sum() > counts[peak] / 5:
        return None
    return float(np.median(advanced[bins == peak])), counts[peak] / len(depth)


def _events(events: pd.DataFrame | None) -> Iterator[Measure]:
    if events is None:
        yield "events", np.nan, "no event file, so score and phase are unknown"
    else:
        yield "events", len(events), "shots, goals and restarts"
        yield "goals", (events["type"] == "goal").sum(), "compare with the final score"
        shots = events[events["type"] == "shot"]
        yield "shots", len(shots), "without own goals and shoot-outs"
        yield "shots_with_frame", shots["frame_id"].notna().sum(), "those whose strike shows the players"
