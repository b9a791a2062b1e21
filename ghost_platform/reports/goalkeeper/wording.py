"""The words that the goalkeeper page uses for statuses, situations, matches and findings."""

from collections.abc import Mapping, Sequence
from typing import Any

from ghost_platform.tracking.match import MatchInfo

STATUS_WORDS = {
    "graded": "Graded",
    "dead_ball": "The ball was dead",
    "not_visible": "The keeper was off camera or not tracked",
    "on_ball": "The keeper had the ball",
    "sweeper_rush": "The keeper was rushing out",
    "around_touch": "The keeper was going to the ball or coming back from it",
    "ball_out": "The ball had crossed his goal line",
    "just_seen": "The camera had only just found the keeper",
    "ghost_at_edge": "The ghost was at the edge of its range",
    "no_ball": "The ball was not tracked",
    "too_few_players": "Too few players were tracked",
}
SITUATION_WORDS = {
    "all": "overall",
    "defending": "defending",
    "sweeping": "sweeping",
    "build_up": "build-up",
    "attack_in_box": "attack in the box",
    "attack_in_front": "attack in front of the box",
    "attack_wide": "attack from wide",
    "box": "ball in the box",
    "outside_box": "ball in front of the box",
    "wide": "ball wide, own third",
    "middle_third": "ball in the middle third",
    "far_third": "ball in the far third",
    "opponents": "opponents' ball",
    "own_team": "own team's ball",
    "open_play": "open play",
    "set_piece": "after a corner or free kick",
    "goal_kick": "after a goal kick",
}
_PERIODS = {1: "1st half", 2: "2nd half", 3: "Extra time, 1st half", 4: "Extra time, 2nd half"}
_DEPTH = ("deeper", "higher")
_SIDEWAYS = ("toward the far post", "toward the near post")


def period_name(period: int) -> str:
    return _PERIODS.get(period, f"Period {period}")


def match_name(info: MatchInfo) -> str:
    teams = [info.team_names.get(team, team) for team in (info.home_team_id, info.away_team_id) if team]
    name = " v ".join(teams) if len(teams) == 2 else f"Match {info.match_id}"
    return f"{name}, {info.kickoff.day} {info.kickoff:%b %Y}" if info.kickoff else name


def count(number: int, singular: str, plural: str) -> str:
    return f"{number} {singular if number == 1 else plural}"


def offsets_in_words(depth_m: float, near_post_m: float) -> str:
    return f"{_metres(depth_m, _DEPTH)}, {_metres(near_post_m, _SIDEWAYS)}"


def verdict(name: str, overall: Mapping[str, Any], zones: Sequence[Mapping[str, Any]]) -> str:
    """A few sentences on a keeper's summary rows, which claim only what their intervals support."""
    if overall["basis"] == "too_little":
        return f"There is too little data on {name} to say anything yet."
    depth = _clear_offset(overall, "depth_offset_m", _DEPTH)
    sentences = [
        f"{name} stood {depth} than the ghost on average."
        if depth
        else f"{name}'s average depth was not clearly different from the ghost's."
    ]
    if clear := [zone for zone in zones if _clear_offset(zone, "depth_offset_m", _DEPTH)]:
        zone = max(clear, key=lambda zone: abs(zone["depth_offset_m"]))
        sentences.append(
            f"The largest clear difference was with the {SITUATION_WORDS[zone['situation']]}: "
            f"{_metres(zone['depth_offset_m'], _DEPTH)}."
        )
    if sideways := _clear_offset(overall, "near_post_offset_m", _SIDEWAYS):
        sentences.append(f"Sideways, he was {sideways}.")
    if overall["basis"] == "one_match":
        sentences.append(f"This rests on only {count(overall['matches'], 'match', 'matches')}.")
    return " ".join(sentences)


def _clear_offset(row: Mapping[str, Any], measure: str, directions: tuple[str, str]) -> str | None:
    is_clear = row[f"{measure}_low"] > 0 or row[f"{measure}_high"] < 0
    return _metres(row[measure], directions) if is_clear and round(row[measure], 1) else None


def _metres(offset: float, directions: tuple[str, str]) -> str:
    return f"{abs(offset):.1f}\N{NO-BREAK SPACE}m {directions[int(offset > 0)]}"
