"""What the goalkeeper page says about how far its own figures can be trusted."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import pandas as pd

from ghost_platform.goalkeeper.grading.repeatability import repeatability
from ghost_platform.goalkeeper.grading.situations import BUILD_UP, DEFENDING, SWEEPING
from ghost_platform.reports.goalkeeper.findings import Findings
from ghost_platform.reports.goalkeeper.tally import COVERAGE_PERCENTS
from ghost_platform.reports.goalkeeper.wording import leagues_in_words, listed, status_words
from ghost_platform.reports.page import count
from ghost_platform.tracking.match import MatchInfo

Metadata = Mapping[str, Any]

_ON_A_NEW_FEED = {
    "ghost": "Its regions are wider to allow for that, and what both keepers share may be the data's doing.",
    "goal model": "Read its chances as rough.",
}
_MEASURES = {
    "Depth when defending": (DEFENDING, "depth_offset_m"),
    "Sideways when defending": (DEFENDING, "near_post_offset_m"),
    "Sweeping height": (SWEEPING, "depth_offset_m"),
    "Depth in build-up": (BUILD_UP, "depth_offset_m"),
}


def model_origins(
    infos: Collection[MatchInfo], ghost: Metadata | None, goal: Metadata | None
) -> dict[str, Any]:
    """Which leagues the models stand for, and what to bear in mind when they judge these matches.

    Each is given by its metadata. Without it, the ghost is that of the matches themselves.
    """
    leagues, matches = leagues_in_words(infos), count(len(infos), "match", "matches")
    origins = [] if ghost else [f"The ghost learned from this page's {matches}{leagues and ' of '}{leagues}."]
    notices = []
    for name, metadata in (("ghost", ghost), ("goal model", goal)):
        if not metadata:
            continue
        leagues = listed(metadata.get("competitions", [])) or "leagues that it does not name"
        matches = count(len(metadata["training_matches"]), "match", "matches")
        origins.append(f"The {name} learned from {matches} of {leagues}.")
        if metadata["simulated"]:
            notices.append(f"The {name} learned from simulated matches, so it stands for no real league.")
        if not metadata.get("feeds"):
            notices.append(f"The {name} does not say what kind of data it learned, so this may be new to it.")
        elif new := sorted({info.feed for info in infos} - set(metadata["feeds"])):
            notices.append(f"This kind of data ({listed(new)}) is new to the {name}. {_ON_A_NEW_FEED[name]}")
    return {"origin": " ".join(origins), "model_notices": notices}


def page_trust(
    findings: Findings, with_visibility: Collection[str], data_notes: Sequence[str] = ()
) -> dict[str, Any]:
    """Calibration, repeatability, the rows behind each status, and the warnings that apply to this data."""
    graded = findings.graded
    is_empty = graded.empty and findings.graded_shots.empty
    is_in_sample = findings.tally.totals["in_sample"].any() or findings.shots["in_sample"].any()
    notices = {
        "Simulated data. These figures describe no real player.": any(
            info.simulated for info in findings.infos.values()
        ),
        "No moment could be graded. The page on how sure we are says why.": is_empty,
        "In-sample: the ghost learned from play that it grades here, so the keepers look more typical than "
        "they are.": is_in_sample,
    }
    return {
        "data_notices": [notice for notice, applies in notices.items() if applies],
        "coverage": {
            percent: graded[f"within_{percent}"].sum() / (graded["seconds"].sum() or 1)
            for percent in COVERAGE_PERCENTS
        },
        "repeats": _repeats(findings),
        "amounts": _amounts(findings).sort_values(ascending=False).rename(status_words),
        "notes": _notes(findings, len(set(findings.infos) - set(with_visibility)), is_in_sample),
        "data_notes": [f"{note[:1].upper()}{note[1:].rstrip('.')}." for note in data_notes],
    }


def _amounts(findings: Findings) -> pd.Series:
    """How much has each status, named after its unit."""
    if findings.has_only_shots:
        return findings.shots["status"].value_counts().rename("Shots")
    totals = findings.tally.totals.groupby("status")[["frames", "seconds"]].sum()
    return (
        totals["frames"].rename("Frames")
        if findings.counts_frames
        else (totals["seconds"] / 60).rename("Minutes")
    )


def _repeats(findings: Findings) -> dict[str, dict[str, float]]:
    shots, graded = findings.graded_shots, findings.graded
    found = {
        "Goals saved or cost by positioning": repeatability(shots, "positioning_goals"),
        "Shot-stopping": repeatability(shots.assign(stops=shots["is_goal"] - shots["goal_chance"]), "stops"),
    }
    for words, (own, measure) in _MEASURES.items():
        if own == DEFENDING or not findings.has_only_shots:
            means = graded.assign(mean=graded[measure] / graded["seconds"])[graded["task"] == own]
            found[words] = repeatability(means, "mean", "seconds")
    return {words: figures for words, figures in found.items() if pd.notna(figures["repeats"])}


def _notes(findings: Findings, unflagged: int, is_in_sample: bool) -> list[str]:
    matches = len(findings.infos)
    which = "this data" if unflagged == matches else f"{unflagged} of the {matches} matches"
    is_tracking = not all(info.snapshots for info in findings.infos.values())
    is_off_camera = (findings.tally.totals["status"] == "not_visible").any() and not findings.has_only_shots
    notes = {
        "The ghost that grades a moment never learned from it.": not is_in_sample,
        "Goals saved or cost are an association. A keeper can be out of place because the chance was good, "
        "as after a rebound or a cut-back, and the models know only part of that.": findings.has_goal_model,
        f"Nothing in {which} says when a keeper was off camera, so he counts as seen throughout. If the "
        "tracking comes from a broadcast, some positions are the provider's guess: trust the figures with "
        "the ball near his goal most.": unflagged > 0 and is_tracking,
        "A keeper is not graded while off camera. Cameras follow the ball, so the averages lean toward play "
        "near his goal.": unflagged < matches and is_off_camera,
        "The players are known only in snapshots, so play is counted in frames and shots, and the pictures "
        "are stills.": findings.counts_frames,
        "A 90% range misses one time in ten, so among many figures a few will look clear by chance.": matches
        > 1,
        "The ghost does not know the coach's instructions or the keeper's height and speed.": True,
    }
    return [note for note, applies in notes.items() if applies]
