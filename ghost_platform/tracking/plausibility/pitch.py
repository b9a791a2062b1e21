"""Whether the positions fit the declared pitch. Keepers show where its goals are, and the others its lines.

Both must say that it does not, since keepers who stand oddly are what the product is there to find.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from ghost_platform.errors import InputError
from ghost_platform.tracking.plausibility.scenes import Review, points

_UNDER_ATTACK_M = 35.0
_CENTRAL_M = 10.0
_LEAST_SCENES = 10
_SCENES_TO_REACH_LINES = 300
# In real matches the keepers put the centre spot within 0.8 m of its place along the pitch, and 1 m across.
_OFF_CENTRE_M = 1.3
_DEPTHS_AT_SHOTS_M = (-2.5, 9.0)


def check_goals(review: Review, far: np.ndarray, snapshots: bool) -> None:
    rows, scenes, length, middle = review.rows, review.scenes, review.length, review.width / 2
    scene, place = np.nonzero(scenes.is_keeper & ~scenes.is_dead[:, None])
    if len(scene) < _LEAST_SCENES:
        return
    row, spot, ball = scenes.row[scene, place], scenes.players[scene, place], scenes.ball[scene]
    team = rows.team[row]
    is_far = far[rows.period[row], team]
    depth = np.where(is_far, length - spot.real, spot.real)
    is_defending = np.abs(ball - (length * is_far + 1j * middle)) < _UNDER_ATTACK_M
    is_defending &= rows.possession[row] != team

    def low(mask: np.ndarray) -> float:
        """Under attack, a keeper is mostly 1 to 3 m off his line."""
        return _quantile(depth[mask & is_defending], 0.25)

    if snapshots:
        usual = low(is_defending)
        if usual < _DEPTHS_AT_SHOTS_M[0] or usual > _DEPTHS_AT_SHOTS_M[1]:
            raise InputError(
                f"the keepers stand {usual:.0f} m off their line under attack, so the locations are not "
                "on the provider's own grid; have they been converted?"
            )
        return
    # One keeper at both ends shows the centre whatever his habits. Two keepers' habits can differ by metres.
    own = [(low(~is_far & (team == side)) - low(is_far & (team == side))) / 2 for side in (0, 1)]
    # Failing both, a keeper who is well behind the far line shows that the pitch is longer.
    others = [(low(~is_far) - low(is_far)) / 2, 1 - min(low(is_far), 2) / 2, 0]
    along = float(np.mean([x for x in own if np.isfinite(x)] or [x for x in others if np.isfinite(x)][:1]))
    # With the ball a little to each side in turn, he is on average in the middle of his goal.
    sides = (np.abs(ball.imag - middle - way * _CENTRAL_M / 2) < _CENTRAL_M / 2 for way in (-1, 1))
    across = float(np.nan_to_num(sum(_quantile(spot.imag[side], 0.5) for side in sides) / 2 - middle))
    if _others_agree(review, along, np.real) or _others_agree(review, across, np.imag):
        _refuse(review.pitch, review.pitch + 2 * complex(along, across))


def _quantile(values: np.ndarray, share: float) -> float:
    return float(np.sort(values)[int(share * len(values))]) if len(values) >= _LEAST_SCENES else np.nan


def _others_agree(review: Review, offset: float, axis: Callable[[Any], Any]) -> bool:
    """Whether the kick-off, or how far play reaches, also moves the centre by `offset` along an axis."""
    if abs(offset) < _OFF_CENTRE_M:
        return False
    scenes, size = review.scenes, axis(review.pitch)
    is_kick_off = abs(review.rows.time[scenes.row[0, 0]]) < 0.5
    if is_kick_off and abs(axis(scenes.ball[0]) - size / 2 - offset) < 0.8:
        return True
    if is_kick_off and abs(scenes.ball[0] - review.pitch / 2) < 0.5:
        return False
    outfield = scenes.players[scenes.is_player & ~scenes.is_keeper]
    if offset > 0:
        return _quantile(axis(outfield), 0.999) > size + 2
    # Play must reach both lines. Players stand on the touchlines for throw-ins, but seldom on the goal lines.
    reach = outfield if axis is np.imag else points(review.rows, np.flatnonzero(review.rows.is_ball))
    least, most = (_quantile(axis(reach), share) for share in (0.001, 0.999))
    is_reached = len(scenes) >= _SCENES_TO_REACH_LINES and least < 1.5 and most > size + 2 * offset - 2
    return is_reached and least + most < size + offset


def _refuse(pitch: complex, found: complex) -> None:
    known = {"yards": pitch / 0.9144, "units of a 120 x 80 grid": 120 + 80j}
    unit = min(known, key=lambda name: abs(known[name] - found))
    if abs(known[unit] - found) < abs(pitch - found) / 2:
        cause = f"x and y look like {unit}; they must be metres"
    else:
        cause = (
            "give the real size as pitch_length and pitch_width, in a match.json or as arguments, and "
            "check that x and y are metres from a corner"
        )
    raise InputError(
        f"the keepers guard the goals of a pitch of about {found.real:.0f} x {found.imag:.0f}, not of "
        f"{pitch.real:g} x {pitch.imag:g} m: {cause}"
    )
