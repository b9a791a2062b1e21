"""What is known of a shot as it is struck. Nothing here follows from the keeper's position or the outcome."""

import numpy as np

from ghost_platform.goalkeeper.rows.timeline import Timeline

# Each flag's column of the events, and the words that raise it.
_FLAGS = {
    "shot_header": ("body_part", "head"),
    "shot_set_piece": ("shot_type", "free_kick", "corner"),
    "shot_after_corner": ("play_pattern", "corner"),
    "shot_after_free_kick": ("play_pattern", "free_kick"),
    "shot_counter": ("play_pattern", "counter"),
    "shot_rebound": ("delivery", "rebound"),
    "shot_from_pass": ("delivery", "pass", "cut_back"),
    "shot_from_high_pass": ("delivery", "high_pass", "cross"),
    "shot_from_cross": ("delivery", "cross", "cut_back"),
    "shot_from_through_ball": ("delivery", "through_ball"),
}
SHOT_DETAILS = (
    *_FLAGS,
    *(
        "shot_after_save",
        "shot_first_touch",
        "shot_foot_side",
        "shot_delivery_x",
        "shot_delivery_y",
        "shot_delivery_seconds",
    ),
)
STRIKE_FEATURES = ("is_shot", *SHOT_DETAILS)
_FOOT_SIDES = {"left_foot": 1, "right_foot": -1}


def strike_features(timeline: Timeline, frame: np.ndarray, team: np.ndarray) -> np.ndarray:
    """(len(STRIKE_FEATURES), n) float32. The details are NaN where unknown, and where he faces no shot."""
    shot = timeline.shot_faced[frame, team]
    features = np.full((len(STRIKE_FEATURES), len(frame)), np.nan, np.float32)
    features[0] = faced = shot >= 0
    if faced.any() and (events := timeline.match.events) is not None:
        shot = shot[faced]
        words = {name: events[name].to_numpy(object, na_value="") for name, *_ in _FLAGS.values()}
        details = {}
        for flag, (column, *raising) in _FLAGS.items():
            said = words[column][shot]
            # No delivery is a player's own run, in a feed that tells passes. Any feed shows rebounds.
            tells = column == "delivery" and (raising == ["rebound"] or "pass" in words[column])
            details[flag] = np.where(tells | (said != ""), [word in raising for word in said], np.nan)
        # He may still be on the ground. The earlier shot's outcome is past, so it is no leak.
        outcomes, is_shot = events["outcome"].to_numpy(object, na_value=""), events["type"].array == "shot"
        earlier = np.append(-1, np.flatnonzero(is_shot))[is_shot.cumsum()[shot] - 1]
        details["shot_after_save"] = details["shot_rebound"] * (outcomes[earlier] == "saved") * (earlier >= 0)
        details["shot_foot_side"] = np.array([_FOOT_SIDES.get(part, 0) for part in words["body_part"][shot]])
        for name in ("first_touch", "delivery_x", "delivery_y", "delivery_seconds"):
            details[f"shot_{name}"] = events[name].to_numpy(float, na_value=np.nan)[shot]
        details["shot_delivery_x"], details["shot_delivery_y"] = timeline.turn(
            details["shot_delivery_x"],
            details["shot_delivery_y"],
            timeline.defends_far_goal(frame[faced], team[faced]),
        )
        features[1:, faced] = [details[name] for name in SHOT_DETAILS]
    return features
