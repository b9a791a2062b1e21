"""Where the ball was between snapshots, from the passes, carries and shots that moved it."""

from collections.abc import Sequence

import numpy as np

from ghost_platform.providers.statsbomb.actions import Action, name_in
from ghost_platform.providers.statsbomb.grid import in_metres
from ghost_platform.tracking.match import MatchInfo

RESTARTS = {"Corner": "corner", "Free Kick": "free_kick", "Goal Kick": "goal_kick", "Throw-in": "throw_in"}
_DEAD_BALLS = (*RESTARTS, "Kick Off", "Penalty")
# Between two events that lie further apart, nobody knows what the ball did.
_LONGEST_LINK_S = 3.0


class BallPath:
    """One period's path, as straight lines at even speed."""

    def __init__(self, actions: Sequence[Action], teams: Sequence[str], info: MatchInfo) -> None:
        knots: list[tuple[float, float, float, bool, bool, int]] = []
        latest, is_followed = -np.inf, False
        # An event whose time lies before that of the one before it is wrongly stamped.
        for action in (action for action in actions if action.is_at_ball):
            if action.time < latest:
                continue
            latest, side = action.time, (action.team == teams[1], teams.index(action.possession))
            is_linked = is_followed and action.time - knots[-1][0] <= _LONGEST_LINK_S
            is_linked = is_linked and name_in(action.details, "type") not in _DEAD_BALLS
            knots.append((action.time, *action.start, is_linked, *side))
            end, duration = action.details.get("end_location"), action.raw.get("duration")
            if end and duration is not None:
                knots.append((action.time + duration, *action.centred(end), True, *side))
            is_followed = bool(end) or action.kind != "Shot"
        table = np.array(knots, float).reshape(-1, 6)
        # A pass can be stamped as ending after the next action starts.
        self._time = np.minimum.accumulate(table[::-1, 0])[::-1]
        self._points = in_metres(table[:, 1:3], table[:, 4] == 1, info)
        self._is_linked = np.append(table[:, 3] == 1, False)
        self._holder = table[:, 5].astype(int)

    def at(self, times: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The ball's (n, 2) positions, NaN where unknown, and which of `teams` has it."""
        after = np.searchsorted(self._time, times)
        known = self._is_linked[after]
        points, holder = np.full((len(times), 2), np.nan), np.zeros(len(times), int)
        end = after[known]
        share = (times[known] - self._time[end - 1]) / (self._time[end] - self._time[end - 1])
        points[known] = self._points[end - 1] + share[:, None] * (self._points[end] - self._points[end - 1])
        holder[known] = self._holder[end - 1]
        return points, holder
