"""The sentences on a keeper's page. They claim only what the intervals beside them support."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from ghost_platform.goalkeeper.grading.grades import OFFSETS
from ghost_platform.goalkeeper.grading.situations import DEFENDING
from ghost_platform.goalkeeper.grading.summaries import SEASON_MATCHES
from ghost_platform.reports.goalkeeper.wording import (
    DIRECTIONS,
    SITUATION_WORDS,
    metres,
    offsets_in_words,
)
from ghost_platform.reports.page import count, side

Row = Mapping[str, Any]
Wording = Callable[[float], str]


def headline(name: str, shots: Row | None, play: Row | None) -> dict[str, str] | None:
    """The `number`, `unit` and `sentence` that open his page: goals if they are known, or else metres.

    `shots` is his row of `keeper_shot_summaries`, and `play` one of `keeper_summaries`.
    """
    if shots and pd.notna(shots["positioning_per_100_shots"]):
        goals = shots["positioning_goals"]
        verb, size = "cost" if goals > 0 else "saved", f"{abs(goals):.{1 if abs(goals) >= 1 else 2}f}"
        done = f"Over {count(shots['shots'], 'shot')}, {name}'s positioning {verb} about {size} goals."
        habit = _Habit.of(shots, "positioning_per_100_shots", shots["positioning_matches_needed"])
        sure = habit.in_words(
            lambda rate: f"{'costing' if rate > 0 else 'saving'} {abs(rate):.2f}", " goals per 100 shots"
        )
        return {"number": size, "unit": f"goals {verb}", "tone": habit.tone, "sentence": f"{done} {sure}"}
    if not play or play["basis"] == "too_little":
        return None
    offsets, when = (
        [play[measure] for measure in OFFSETS],
        "When defending" if play["situation"] == DEFENDING else "Overall",
    )
    habit = _Habit.of(play, "depth_offset_m", play["depth_offset_m_matches_needed"])
    directions = DIRECTIONS["depth_offset_m"]
    sure = habit.in_words(
        lambda depth: f"{metres(depth, 2)} {directions[int(depth > 0)]}", " than other keepers"
    )
    return {
        "number": metres(offsets[0]),
        "unit": f"{directions[int(offsets[0] > 0)]} than the ghost",
        "tone": habit.tone,
        "sentence": f"{when}, {name} stood {offsets_in_words(*offsets)} on average. {sure}",
    }


@dataclass(frozen=True)
class _Habit:
    size: float
    low: float
    high: float
    matches: int
    needed: float

    @classmethod
    def of(cls, row: Row, name: str, needed: float) -> _Habit:
        return cls(
            row.get(f"{name}_habit", row[name]),
            row[f"{name}_low"],
            row[f"{name}_high"],
            row["matches"],
            needed,
        )

    @property
    def tone(self) -> str:
        return side(self.low, self.high) or ""

    def in_words(self, words: Wording, unit: str) -> str:
        if self.tone:
            nearer, farther = sorted((abs(self.low), abs(self.high)))
            return (
                f"He has a clear habit: {words(self.size)}{unit} (90% range {nearer:.2f} to {farther:.2f})."
            )
        doubt = "One match cannot show a habit" if self.matches == 1 else "That could be chance"
        span = f"from {words(self.low)} to {words(self.high)}{unit}"
        return f"{doubt}: in the long run he could be anywhere {span}. {_settling(self.needed)}"


def _settling(needed: float) -> str:
    if needed == 0:
        return "Any habit is small."
    if needed > SEASON_MATCHES:
        return "It would take more than a season to settle."
    return f"About {count(needed, 'more match', 'more matches')} would settle it."


def of_task(rows: Sequence[Row]) -> str:
    """What he did in a task, which is the first of `rows`; then the largest clear habit in any of them."""
    whole = rows[0]
    if whole["basis"] == "too_little":
        return "There is too little of this to say anything yet."
    done = f"He stood {offsets_in_words(*(whole[measure] for measure in OFFSETS))} on average."
    if whole["matches"] == 1:
        return done
    clear = [
        (abs(row[f"{measure}_habit"]), measure, row)
        for row in rows
        for measure in OFFSETS
        if side(row[f"{measure}_low"], row[f"{measure}_high"])
    ]
    if not clear:
        return f"{done} No habit is clear. {_settling(whole['depth_offset_m_matches_needed'])}"
    size, measure, row = max(clear, key=lambda finding: finding[0])
    where = "" if row is whole else f" against an {SITUATION_WORDS[row['situation']]}"
    direction = DIRECTIONS[measure][int(row[f"{measure}_habit"] > 0)]
    which = "largest clear" if len(clear) > 1 else "one clear"
    return f"{done} His {which} habit is to stand {metres(size, 2)} {direction}{where}."
