"""The pages for a match and for the season in a warehouse."""

import shutil
from collections.abc import Mapping
from pathlib import Path

from ghost_platform.api.model import resolve_goal_model, resolve_model
from ghost_platform.api.outputs import output_file
from ghost_platform.api.scoring import score_match, score_shots
from ghost_platform.errors import InputError
from ghost_platform.goalkeeper.grading.deterrence import Threat
from ghost_platform.goalkeeper.grading.episodes import unusual_episodes
from ghost_platform.goalkeeper.grading.summaries import COMPONENTS_KEY, summarise
from ghost_platform.goalkeeper.model import KeeperModel
from ghost_platform.goalkeeper.shots.model import GoalModel
from ghost_platform.goalkeeper.shots.summaries import SHOTS_KEY, summarise_shots
from ghost_platform.providers.loading import load_match
from ghost_platform.reports.goalkeeper.findings import Findings
from ghost_platform.reports.goalkeeper.page import write_match_report
from ghost_platform.reports.goalkeeper.tally import Tally
from ghost_platform.reports.goalkeeper.video import kick_offs, write_video_clips
from ghost_platform.storage.warehouse import Warehouse
from ghost_platform.tracking.match import Match

_PAGES, _CLIPS = (".html", ".htm"), ".xml"


def match_report(
    match: Match | str | Path,
    out: str | Path,
    model: KeeperModel | str | Path = "bundled",
    *,
    threat: Threat | None = None,
    goal_model: GoalModel | str | Path | None = None,
    video_offsets: Mapping[int, float] | None = None,
    warehouse: Path | None = None,
) -> Path:
    """Write one match's page, or to an .xml file its shots and episodes as Sportscode clips.

    Args:
        video_offsets: For clips, the second of the video at which each period kicks off.
    """
    is_clips = Path(out).suffix.lower() == _CLIPS
    if video_offsets and not is_clips:
        raise InputError(f"Video offsets are for a list of clips, whose name ends in {_CLIPS}.")
    with output_file(Path(out), (*_PAGES, _CLIPS), match) as draft:
        goal = resolve_goal_model(goal_model, model, warehouse)
        model, match = resolve_model(model, warehouse), load_match(match)
        starts = kick_offs(
            match.frames.groupby("period_id")["time_seconds"].max().to_dict(), video_offsets or {}
        )
        grades = score_match(match, model, threat=threat, goal_model=goal)
        shots = score_shots(match, model, goal_model=goal)
        components = model.metadata.get(COMPONENTS_KEY, {})
        findings = Findings(
            {match.info.match_id: match.info},
            Tally.of([grades], shots),
            summarise(grades, components=components),
            unusual_episodes(grades),
            shots,
            summarise_shots(shots, components.get(SHOTS_KEY)),
        )
        if is_clips:
            write_video_clips(draft, findings, starts)
        else:
            write_match_report(draft, findings, match, model, goal)
    return Path(out).expanduser()


def season_report(warehouse: Warehouse, out: Path, nfl: bool = False) -> Path:
    """Copy the page that the pipeline built from out-of-fold grades: the goalkeepers', or else the NFL's."""
    pages = [warehouse.reports / name for name in (["nfl.html"] if nfl else ["season.html", "nfl.html"])]
    page = next(filter(Path.exists, pages), None)
    if page is None:
        command = "ghost nfl run" if nfl else "ghost run"
        raise InputError(f"{pages[0]} has not been built yet. `{command} DATA_DIR` builds it.")
    with output_file(out, _PAGES) as draft:
        shutil.copyfile(page, draft)
    return out
