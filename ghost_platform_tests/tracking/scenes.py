"""A small scene whose every value is known, for tests to bend into the shapes that real files take."""

import numpy as np
import pandas as pd

from ghost_platform.tracking.assembly import build_match
from ghost_platform.tracking.match import MatchInfo

EVENTS = pd.DataFrame(
    {
        "period_id": [1, 1, 2],
        "time_seconds": [0.5, 1.25, 0.75],
        "type": ["free_kick", "goal", "corner"],
        "team_id": [1, 2, 1],
        "player_id": [None, 209, None],
    }
)


def scene(seconds=2.0, hz=10.0, far=(False, True)):
    """Teams 1 and 2, with keepers 100 and 200, off-centre. `far` says per period where team 1 defends.

    As team 1 sees it, everyone moves at (0.02, 0.01) m/s, and its player 110 has the ball at his feet.
    """
    slot = np.arange(11)
    depth = np.r_[5.0, 25 + 2.5 * slot[1:]]
    x = np.r_[depth, 105 - depth, 50.5]
    y = np.r_[36, 5 * slot[1:], 31, 5 * slot[1:] + 8, 50]
    count = round(seconds * hz)
    time = np.repeat(np.arange(count) / hz, 23)
    periods = []
    for period, turned in enumerate(far, 1):
        along, across = np.tile(x, count) + 0.02 * time, np.tile(y, count) + 0.01 * time
        columns = {
            "game_id": 7,
            "period_id": period,
            "frame_id": np.repeat(np.arange(count), 23) + 100_000 * period,
            "time_seconds": time,
            "player_id": np.tile(np.r_[100 + slot, 200 + slot, np.nan], count),
            "team_id": np.tile([1] * 11 + [2] * 11 + [np.nan], count),
            "is_ball": np.tile(np.arange(23) == 22, count),
            "is_goalkeeper": np.tile(np.isin(np.arange(23), [0, 11]), count),
            "x": 105 - along if turned else along,
            "y": 68 - across if turned else across,
        }
        periods.append(pd.DataFrame(columns))
    return pd.concat(periods, ignore_index=True)


def build(frames, events=None, **options):
    facts = {name: options.pop(name) for name in list(options) if name in MatchInfo.__annotations__}
    return build_match(MatchInfo("7", **facts), frames, events, **options)


def far_ends(match, team="1"):
    return match.ends.loc[match.ends.team_id == team, "defends_far_goal"].tolist()


def keepers(match):
    return sorted(match.frames.loc[match.frames.is_goalkeeper, "player_id"].unique())


def assert_same(match, expected):
    pd.testing.assert_frame_equal(match.frames, expected.frames, atol=1e-3)
    pd.testing.assert_frame_equal(match.ends, expected.ends)
    if expected.events is not None:
        pd.testing.assert_frame_equal(match.events, expected.events)
