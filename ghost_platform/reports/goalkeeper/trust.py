"""What the goalkeeper page says about how far its own figures can be trusted."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import pandas as pd

from ghost_platform.evaluation.resampling import split_half_stability
from ghost_platform.goalkeeper.grading.grades import GRADED, LONGEST_ROW_S
from ghost_platform.reports.goalkeeper.wording import STATUS_WORDS
from ghost_platform.tracking.clock import frame_step
from ghost_platform.tracking.match import MatchInfo

_MEASURE_WORDS = {
    "depth_offset_m": "Depth",
    "near_post_offset_m": "Sideways",
    "deterrent_value": "Deterrent value",
}


def page_trust(
    grades: pd.DataFrame,
    infos: Mapping[str, MatchInfo],
    with_visibility: Collection[str],
    simulated_model: bool = False,
    data_notes: Sequence[str] = (),
) -> dict[str, Any]:
    """Calibration, stability, the time behind each status, and the warnings that apply to this data."""
    graded = grades[grades["status"] == GRADED]
    seconds = graded["duration_seconds"]
    minutes = grades.groupby("status")["duration_seconds"].sum().sort_values(ascending=False) / 60
    notices = {
        "No moment could be graded. The table below says why.": graded.empty,
        "In-sample: the ghost learned from play that it grades here, so the keepers look more typical than "
        "they are.": grades["in_sample"].any(),
        "The ghost learned from simulated matches, so it stands for no real league.": simulated_model,
    }
    return {
        "simulated": any(info.simulated for info in infos.values()),
        "notices": [notice for notice, applies in notices.items() if applies],
        "coverage": {
            percent: (seconds * (graded["density_level"] <= percent / 100)).sum() / (seconds.sum() or 1)
            for percent in (*range(10, 100, 10), 95)
        },
        "stability": _stability(graded),
        "status_minutes": minutes.rename(STATUS_WORDS),
        "notes": [*_notes(grades, len(infos), len(set(infos) - set(with_visibility))), *data_notes],
    }


def _stability(graded: pd.DataFrame) -> dict[str, Any] | None:
    """Between halves of each keeper's matches, or else of his blocks of time; None with too few keepers."""
    for cluster in ("game_id",):
        halves = {
            words: split_half_stability(graded, ["player_id"], measure, cluster, "duration_seconds")
            for measure, words in _MEASURE_WORDS.items()
        }
        depth, keepers = halves["Depth"]
        if pd.notna(depth):
            correlations = {words: correlation for words, (correlation, _) in halves.items()}
            return {"by_match": cluster == "game_id", "keepers": keepers, "correlations": correlations}
    return None


def _notes(grades: pd.DataFrame, matches: int, unflagged: int) -> list[str]:
    steps = grades.groupby("game_id")["time_seconds"].agg(lambda times: frame_step(times.to_numpy()))
    which = "this data" if unflagged == matches else f"{unflagged} of the {matches} matches"
    notes = {
        "The ghost that grades a match never learned from that match.": not grades["in_sample"].any(),
        f"Nothing in {which} says when a keeper was off camera, so he counts as seen throughout. If the "
        "tracking comes from a broadcast, some positions are the provider's guess: trust the figures with "
        "the ball near his goal most.": unflagged > 0,
        "A keeper is not graded while off camera. Cameras follow the ball, so the averages lean toward play "
        "near his goal.": unflagged < matches and (grades["status"] == "not_visible").any(),
        "Players are tracked in snapshots some seconds apart. Each counts as one second, and the replay "
        "steps through them.": (steps > 1.1 * LONGEST_ROW_S).any(),
        "A 90% range misses one time in ten, so among many figures a few will look clear by chance.": True,
        "The ghost does not know the coach's instructions or the keeper's height and speed.": True,
    }
    return [note for note, applies in notes.items() if applies]
