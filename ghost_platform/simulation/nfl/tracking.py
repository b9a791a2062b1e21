"""Turns simulated plays into a Big Data Bowl tracking file's rows, with the faults of the real ones."""

import numpy as np
import pandas as pd

from ghost_platform.nfl.features import FIELD_LENGTH, FIELD_WIDTH, GOAL_LINE_X
from ghost_platform.simulation.nfl.plays import BALL, CATCH, END, OFFENSE, POSITIONS, Plays

_SNAP_FRAME, _FLIGHT_FRAMES = 11, 10
_EVENTS = ["None", "ball_snap", "pass_forward", "pass_arrived", "pass_outcome_caught", "tackle", "touchdown"]
_EVENTS += ["pass_outcome_touchdown", "out_of_bounds", "fumble", "pass_outcome_incomplete", "qb_sack"]
# The share of plays with each fault.
_FAULT_RATE = 0.01


def tracking_rows(
    plays: Plays, listed: pd.DataFrame, roster: pd.DataFrame, tagged_only: bool, random: np.random.Generator
) -> pd.DataFrame:
    """`listed` has a row for each play: its plays.csv columns, its teams' numbers and `leftward`."""
    n = len(listed)
    yac = (
        plays.spots[np.arange(n), END, plays.receiver] - plays.spots[np.arange(n), CATCH, plays.receiver]
    ).real
    steps = [
        np.full(n, _SNAP_FRAME),
        random.integers(18, 36, n),
        np.full(n, _FLIGHT_FRAMES),
        6 + 1.5 * abs(yac),
    ]
    moments = np.cumsum(steps, axis=0).T.astype(int)
    events = _events(plays, listed["passResult"].to_numpy(), moments, random)
    shown = events > 0 if tagged_only else np.arange(events.shape[1]) <= moments[:, END:] + 5
    shown[:, 0] = False
    repeats = np.where(random.random(n) < _FAULT_RATE, 2, 1)
    play, frame = (np.repeat(index, repeats[shown.nonzero()[0]]) for index in shown.nonzero())

    # Everything moves in a straight line from one moment to the next.
    leg = (frame[:, None] > moments[play, 1:END]).sum(axis=1)
    share = ((frame - moments[play, leg]) / np.diff(moments)[play, leg]).clip(0, 1)[:, None]
    spot, velocity, facing = (
        (1 - share) * values[play, leg] + share * values[play, leg + 1]
        for values in (plays.spots, plays.velocities, plays.facing)
    )
    leftward = listed["leftward"].to_numpy()[play, None]
    spot = np.where(leftward, FIELD_LENGTH + 1j * FIELD_WIDTH - spot, spot)

    slot = np.arange(BALL + 1)
    is_ball, attacking = slot == BALL, slot < len(OFFENSE)
    team = np.where(attacking, listed[["offense"]], listed[["defense"]])[play]
    player = np.where(is_ball, -1, team * len(POSITIONS) + slot).ravel()
    side = np.where(is_ball, 2, team == listed[["home"]].to_numpy()[play])

    def compass(radians: np.ndarray) -> np.ndarray:
        return np.where(is_ball, np.nan, (90 - np.degrees(radians) + 180 * leftward) % 360).ravel()

    def by_frame(values: np.ndarray) -> np.ndarray:
        return np.repeat(values, BALL + 1)

    def of_player(column: str) -> pd.Categorical:
        return pd.Categorical(roster[column]).take(player, allow_fill=True)

    rows = pd.DataFrame(
        {
            "time": by_frame(listed["start"].to_numpy()[play] + frame * np.timedelta64(100, "ms")),
            "x": spot.real.ravel(),
            "y": spot.imag.ravel(),
            "s": abs(velocity).ravel(),
            "a": (
                abs(np.diff(plays.velocities, axis=1))[play, leg] * 10 / np.diff(moments)[play, leg, None]
            ).ravel(),
            "dis": abs(velocity).ravel() / 10,
            "o": compass(facing),
            "dir": compass(np.angle(velocity)),
            "event": pd.Categorical.from_codes(by_frame(events[play, frame]), _EVENTS),
            "nflId": roster["nflId"].astype("Int64").array.take(player, allow_fill=True),
            "displayName": of_player("displayName").add_categories("Football").fillna("Football"),
            "jerseyNumber": pd.arrays.IntegerArray(player % len(POSITIONS) + 1, player < 0),
            "position": of_player("position"),
            "frameId": by_frame(frame),
            "team": pd.Categorical.from_codes(side.ravel(), ["away", "home", "football"]),
            "gameId": by_frame(listed["gameId"].to_numpy()[play]),
            "playId": by_frame(listed["playId"].to_numpy()[play]),
            "playDirection": pd.Categorical.from_codes(by_frame(leftward.astype(int)), ["right", "left"]),
            "route": pd.Categorical.from_codes(
                np.tile(np.where(attacking & (slot > 0), 0, -1), len(play)), ["GO"]
            ),
        }
    )
    # On some plays one player's tag drops out before the catch.
    lost = np.where(random.random(n) < 3 * _FAULT_RATE, random.integers(BALL, size=n), -1)
    gone = (slot == lost[play, None]) & (frame >= moments[play, CATCH])[:, None]
    return rows[~gone.ravel()].round(dict.fromkeys(["x", "y", "s", "a", "dis", "o", "dir"], 2))


def _events(
    plays: Plays, results: np.ndarray, moments: np.ndarray, random: np.random.Generator
) -> np.ndarray:
    """(n, frames) each frame's index in _EVENTS."""
    n = len(results)
    snap, release, catch, end = moments.T
    scored = plays.spots[np.arange(n), :, plays.receiver].real >= GOAL_LINE_X
    thrown, caught = results != "S", results == "C"
    runs = caught & ~scored[:, CATCH]
    stop = random.choice(["tackle", "out_of_bounds", "fumble"], n, p=[0.81, 0.18, 0.01])

    def rarely() -> np.ndarray:
        return random.random(n) < _FAULT_RATE

    tags = [
        ("ball_snap", snap, np.ones(n, bool)),
        ("qb_sack", release, ~thrown),
        ("pass_forward", release, thrown & ~rarely()),
        ("pass_forward", release + 1, thrown & rarely()),
        ("pass_arrived", np.where(runs, catch - 2, catch), thrown),
        ("pass_outcome_incomplete", catch + 2, thrown & ~caught),
        ("pass_outcome_touchdown", catch + 2, caught & ~runs),
        ("pass_outcome_caught", catch, runs & ~rarely()),
        ("touchdown", end, runs & scored[:, END]),
    ]
    stopped = runs & ~scored[:, END] & ~rarely()
    tags += [(name, end, stopped & (stop == name)) for name in np.unique(stop)]
    events = np.zeros((n, end.max() + 6), np.int8)
    for name, frames, applies in tags:
        events[applies, frames[applies]] = _EVENTS.index(name)
    return events
