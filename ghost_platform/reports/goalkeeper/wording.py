"""The words that the goalkeeper page uses for statuses, situations, matches, shots and distances."""

from collections.abc import Collection, Iterable, Sequence
from typing import Any

import numpy as np

from ghost_platform.tracking.geometry import GOAL_Y_M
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
    "outside_grid": "The keeper was far from goal or well behind his line",
    "penalty": "Penalty",
    "no_frame": "No frame shows the players at the strike",
}
SITUATION_WORDS = {
    "all": "overall",
    "defending": "defending",
    "sweeping": "sweeping",
    "build_up": "build-up",
    "attack_in_box": "attack in the box",
    "attack_in_front": "attack in front of the box",
    "attack_wide": "attack out wide",
    "box": "in the box",
    "outside_box": "in front of the box",
    "wide": "out wide in his third",
    "middle_third": "in the middle third",
    "far_third": "in the far third",
    "opponents": "opponents' ball",
    "own_team": "own team's ball",
    "open_play": "open play",
    "set_piece": "after a corner or free kick",
    "goal_kick": "after a goal kick",
}
_PERIODS = {1: "1st half", 2: "2nd half", 3: "Extra time, 1st half", 4: "Extra time, 2nd half"}
DIRECTIONS = {
    "depth_offset_m": ("deeper", "higher"),
    "near_post_offset_m": ("toward the far post", "toward the near post"),
}
_SHOT_TYPES = {"free_kick": "free kick", "corner": "corner"}
_OUTCOMES = {"saved": "Saved", "blocked": "Blocked", "post": "Hit the frame", "off_target": "Off target"}


def status_words(status: str) -> str:
    return STATUS_WORDS.get(status, status.replace("_", " ").capitalize())


def period_name(period: int) -> str:
    return _PERIODS.get(period, f"Period {period}")


def match_name(info: MatchInfo) -> str:
    teams = [info.team_names.get(team, team) for team in (info.home_team_id, info.away_team_id) if team]
    name = " v ".join(teams) if len(teams) == 2 else f"Match {info.match_id}"
    return f"{name}, {info.kickoff.day} {info.kickoff:%b %Y}" if info.kickoff else name


def league_names(infos: Iterable[MatchInfo]) -> list[str]:
    return sorted({" ".join(filter(None, (info.competition, info.season))) for info in infos} - {""})


def leagues_in_words(infos: Collection[MatchInfo]) -> str:
    """Such as "La Liga and Serie A 2015/16": a season that all share is named once."""
    seasons = {info.season for info in infos}
    if len(seasons) > 1:
        return listed(league_names(infos))
    return " ".join(
        filter(None, (listed(sorted({info.competition for info in infos if info.competition})), *seasons))
    )


def listed(names: Sequence[str], most: int = 6) -> str:
    """Such as "A, B and C", or "A, B and 3 more"."""
    names = [*names[: most - 1], f"{len(names) - most + 1} more"] if len(names) > most else names
    return " and ".join(filter(None, (", ".join(names[:-1]), *names[-1:])))


def metres(size: float, digits: int = 1) -> str:
    return f"{abs(size):.{digits}f}\N{NO-BREAK SPACE}m"


def offsets_in_words(depth_m: float, near_post_m: float) -> str:
    """Those that do not round to nothing."""
    offsets = zip((depth_m, near_post_m), DIRECTIONS.values(), strict=True)
    parts = [f"{metres(size)} {words[int(size > 0)]}" for size, words in offsets if round(size, 1)]
    return " and ".join(parts) or "where the ghost did"


def goals_in_words(goals: float) -> str:
    return (
        f"{'Cost' if goals > 0 else 'Saved'} {abs(goals):.2f} goals"
        if round(goals, 2)
        else "Made no difference"
    )


def shot_in_words(shot: Any) -> str:
    """Such as "Goal: header from 9 m"."""
    kind = _SHOT_TYPES.get(shot.shot_type, "header" if shot.body_part == "head" else "shot")
    outcome = "Goal" if shot.is_goal else _OUTCOMES.get(shot.outcome, "No goal")
    distance = metres(np.hypot(shot.ball_x, shot.ball_y - GOAL_Y_M), 0)
    return f"{outcome}: {kind} from {distance}{', on the rebound' if shot.is_rebound else ''}"
