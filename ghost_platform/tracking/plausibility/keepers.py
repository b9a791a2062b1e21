"""Keepers stand by their own goals, at opposite ends."""

import numpy as np

from ghost_platform.errors import InputError
from ghost_platform.tracking.clock import one_clock
from ghost_platform.tracking.plausibility.scenes import Review, Scenes, points, runs
from ghost_platform.tracking.rows import Rows

_LEAST_SCENES = 5
_LEAST_PLAYERS = 8
_FAR_FROM_GOAL_M = 25.0
# A centre-back is the last man whenever the keeper is off camera, but not this near his goal for minutes.
_LONG_SCENES, _NEVER_NEAR_M = 300, 30.0
_MOST_AT_WRONG_END = 0.25
_FEWEST_TURNS = 4
_LONGEST_UNSEEN_S, _LONGEST_UPFIELD_S = 60.0, 90.0
_FEWEST_TURNCOATS = 4


def doubt_keepers(review: Review) -> None:
    """Unflag whoever is marked as a keeper and does not stand like one, so that the real one is inferred."""
    rows, scenes = review.rows, review.scenes
    is_full = scenes.is_player.sum(axis=1) >= _LEAST_PLAYERS
    scene, place = np.nonzero(scenes.is_keeper & is_full[:, None])
    if len(scene) < _LEAST_SCENES:
        return
    x, row, spot = scenes.players.real, scenes.row[scene, place], scenes.players[scene, place]
    is_outermost = (x == np.fmin.reduce(x, axis=1)[:, None]) | (x == np.fmax.reduce(x, axis=1)[:, None])
    to_goal = _to_nearest_goal(spot, review.pitch)
    spell = rows.player[row].astype(int) * 16 + rows.period[row]
    doubted = set()
    for key in np.unique(spell):
        own, (who, period) = spell == key, divmod(int(key), 16)
        count, share, distance = (
            own.sum(),
            is_outermost[scene[own], place[own]].mean(),
            np.median(to_goal[own]),
        )
        is_outfield = share < 0.5 and (distance > _FAR_FROM_GOAL_M or (count >= 60 and share < 0.25))
        if is_outfield and count < _LONG_SCENES:
            # A short clip also needs the team-mate who does keep goal.
            last_men = scenes.row[scene[own]][is_outermost[scene[own]]]
            mates = rows.player[last_men[rows.team[last_men] == rows.team[row[own][0]]]]
            is_outfield = np.bincount(mates + 1, minlength=1).max() > count / 2
        is_outfield |= count >= _LONG_SCENES and share < 0.9 and distance > _NEVER_NEAR_M
        if count >= _LEAST_SCENES and is_outfield:
            in_period = rows.period == period
            mates = in_period & (rows.team == rows.team[row[own][0]]) & (rows.keeper == 0)
            rows.keeper[mates & (rows.player >= 0)] = -1
            rows.keeper[in_period & (rows.player == who)] = 0
            doubted.add(rows.players[who])
    if doubted:
        review.look_again()
        names = ", ".join(sorted(doubted))
        review.notes.append(
            f"marked as a keeper, but taken for an outfield player, as he plays like one: {names}"
        )


def unflag_second_keepers(review: Review, far: np.ndarray) -> None:
    """Where a team has two keepers in a frame, one who is far from the goal is not in it."""
    rows, length, width = review.rows, review.length, review.width
    keepers = np.flatnonzero(rows.keeper == 1)
    starts = rows.frame_starts()
    if len(keepers) < 2 or len(np.unique(rows.player[keepers[:: len(keepers) // 2000 + 1]])) <= 2:
        return
    is_far = far[rows.period[keepers], rows.team[keepers]]
    to_goal = np.hypot(rows.x[keepers] - length * is_far, rows.y[keepers] - width / 2)
    side = 2 * rows.frame_of(keepers) + rows.team[keepers]
    nearest = np.full(2 * len(starts) + 2, np.inf)
    np.minimum.at(nearest, side, to_goal)
    if len(seconds := keepers[(to_goal > nearest[side]) & (to_goal > _FAR_FROM_GOAL_M)]):
        rows.keeper[seconds] = 0
        review.look_again()
        review.notes.append(f"{len(seconds):,} rows of a second keeper, far from the goal, count as outfield")


def drop_misplaced_keepers(review: Review, far: np.ndarray) -> None:
    """In a snapshot, a keeper alone at the other team's end has been given to the wrong team."""
    keepers, upfield = _upfield(review, far)
    frames = review.rows.frame_of(keepers)
    is_astray = (upfield > 0) & ~np.isin(frames, frames[upfield < 0])
    review.drop(
        [keepers[is_astray & (review.rows.carrier[keepers] != review.rows.player[keepers])]], "keeper_astray"
    )


def _upfield(review: Review, far: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The keepers' rows, and how far each is into the other team's half."""
    rows = review.rows
    keepers = np.flatnonzero(rows.keeper == 1)
    beyond_half_way = rows.x[keepers] - np.float32(review.length / 2)
    return keepers, np.where(far[rows.period[keepers], rows.team[keepers]], -beyond_half_way, beyond_half_way)


def drop_swapped_frames(review: Review, far: np.ndarray) -> None:
    """Leave out the frames in which the teams are the wrong way round, or refuse if many are."""
    rows, scenes, length = review.rows, review.scenes, review.length
    starts, (keepers, upfield) = rows.frame_starts(), _upfield(review, far)
    is_wrong, is_right = np.zeros((2, len(starts) - 1), bool)
    is_wrong[rows.frame_of(keepers[upfield > length / 5])] = True
    turncoats = _frames_of_turncoats(rows, scenes)
    if not len(turncoats) and not (is_wrong.any() and _are_by_the_goals(review, keepers)):
        return
    # A keeper who has come up for a corner has the other keeper, at home, beside him.
    is_right[rows.frame_of(keepers[upfield < -length / 5])] = True
    _refuse_one_end(rows, starts[:-1][is_wrong & is_right], starts[:-1][is_wrong | is_right])
    is_wrong &= ~is_right
    is_wrong[turncoats], is_right[turncoats] = True, False

    clock, unwanted = one_clock(rows.period[starts[:-1]], rows.time[starts[:-1]]), []
    for period in np.unique(rows.period[starts[:-1][is_wrong]]):
        in_period = np.flatnonzero(rows.period[starts[:-1]] == period)
        judged = in_period[(is_wrong | is_right)[in_period]]
        wrong = is_wrong[judged]
        first, last = runs((wrong[1:] == wrong[:-1]) & (np.diff(clock[judged]) < _LONGEST_UNSEEN_S))
        _refuse_turning(period, wrong, int(wrong[first].sum()), rows.possession[starts[judged]])
        # Between two wrong frames, one that shows no keeper is wrong too.
        for a, b in zip(judged[first[wrong[first]]], judged[last[wrong[first]]], strict=True):
            unwanted.append(np.arange(starts[a], starts[b + 1]))
            review.bad_spans.append((clock[a], clock[b]))
    review.drop(unwanted, "teams_swapped")


def _are_by_the_goals(review: Review, keepers: np.ndarray) -> bool:
    """Keepers who roam the whole pitch, as in a provider's made-up sample, say nothing of the ends."""
    to_goal = _to_nearest_goal(points(review.rows, keepers), review.pitch)
    return bool(np.median(to_goal) < _FAR_FROM_GOAL_M + 3)


def _to_nearest_goal(spots: np.ndarray, pitch: complex) -> np.ndarray:
    return np.hypot(pitch.real / 2 - np.abs(spots.real - pitch.real / 2), spots.imag - pitch.imag / 2)


def _refuse_one_end(rows: Rows, together: np.ndarray, judged: np.ndarray) -> None:
    """Both are given as the first rows of frames."""
    for period in np.unique(rows.period[together]):
        times = rows.time[together[rows.period[together] == period]]
        if np.ptp(times) > _LONGEST_UPFIELD_S and len(times) > (rows.period[judged] == period).sum() / 4:
            raise InputError(
                f"both keepers stand at one end for much of period {period}; each team may have been "
                "turned to attack the same way"
            )


def _refuse_turning(period: int, wrong: np.ndarray, turns: int, possession: np.ndarray) -> None:
    follows_the_ball = any(
        (possession[wrong] == side).mean() > 0.9 and wrong[possession == side].mean() > 0.9 for side in (0, 1)
    )
    if wrong.mean() > _MOST_AT_WRONG_END or (turns >= _FEWEST_TURNS and follows_the_ball):
        raise InputError(
            f"the keepers change ends within period {period}; the frames look turned to face the team in "
            "possession, or the teams' labels are swapped, or two periods share one period_id"
        )


def _frames_of_turncoats(rows: Rows, scenes: Scenes) -> np.ndarray:
    """The frames in which several players are in the team that they are not in for most of the period."""

    def keys(index: np.ndarray) -> np.ndarray:
        return rows.player[index].astype(int) * 16 + rows.period[index]

    sampled = scenes.row[::5][scenes.is_player[::5]]
    sampled = sampled[rows.player[sampled] >= 0]
    counts = np.bincount(2 * keys(sampled) + rows.team[sampled], minlength=32 * len(rows.players)).reshape(
        -1, 2
    )
    if counts.all(axis=1).sum() < _FEWEST_TURNCOATS:
        return np.zeros(0, int)
    named = np.flatnonzero(rows.player >= 0)
    own = counts[keys(named)]
    turned = named[own[np.arange(len(named)), rows.team[named]] < own.max(axis=1)]
    frames = np.bincount(rows.frame_of(turned))
    return np.flatnonzero(frames >= _FEWEST_TURNCOATS)
