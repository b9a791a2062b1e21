"""Each moment as a card of the page: its words, its still picture and its clip."""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np
import pandas as pd

from ghost_platform.goalkeeper.grading.situations import DEFENDING
from ghost_platform.goalkeeper.model import KeeperModel
from ghost_platform.reports.footage import points
from ghost_platform.reports.goalkeeper.findings import Findings
from ghost_platform.reports.goalkeeper.moments import SHOT, Moment
from ghost_platform.reports.goalkeeper.replay import scenes
from ghost_platform.reports.goalkeeper.tally import FRAME_KEYS
from ghost_platform.reports.goalkeeper.wording import match_name, period_name
from ghost_platform.tracking.geometry import GOAL_Y_M

# The share of the pitch that a clip near goal shows.
NEAR_REACH = 0.55


def frames_of(shown: list[Moment]) -> pd.DataFrame:
    frames = pd.DataFrame([moment.frame for moment in shown], columns=FRAME_KEYS).drop_duplicates()
    return frames.astype(dict(zip(FRAME_KEYS, ("str", "int8", "int64", "str"), strict=True)))


def still_scenes(parts: Iterable[tuple[KeeperModel, pd.DataFrame]]) -> dict[tuple, dict]:
    return {
        frame: scene
        for model, rows in parts
        for frame, scene in zip(
            rows[FRAME_KEYS].itertuples(index=False, name=None), scenes(model, rows), strict=True
        )
    }


def clip_of(moment: Moment, reel: int, end: float) -> dict:
    clip = {"reel": reel, "start": moment.lead_in, "end": end, "marked": [moment.start, end]}
    return clip | {
        "ends_on_scene": moment.kind == SHOT,
        "reach": NEAR_REACH if moment.kind in (SHOT, DEFENDING) else 1,
    }


def card_galleries(
    findings: Findings, shown: list[Moment], stills: dict[tuple, dict], clips: dict[Moment, dict]
) -> dict[str, list[dict]]:
    """The cards of each keeper and kind, under the name `kind.player`."""
    galleries = defaultdict(list)
    names = {game: match_name(info) for game, info in findings.infos.items()}
    x, y = np.reshape([moment.safest for moment in shown], (-1, 2)).T
    for moment, safest in zip(shown, points(x[:, None], GOAL_Y_M - y[:, None]), strict=True):
        about = [moment.situation, f"{moment.clock}, {period_name(moment.period_id)}"]
        if moment.kind != SHOT and moment.game_id in findings.tracked_matches:
            about.append(f"for {max(moment.end - moment.start, 1):.0f} s")
        if len(names) > 1:
            about.append(names[moment.game_id])
        galleries[f"{moment.kind}.{moment.player_id}"].append(
            {
                "id": ".".join(map(str, (moment.kind, *moment.frame))),
                "player": moment.player_id,
                "title": f"{findings.player_name(moment.player_id)}: {moment.figure}",
                "rank": f"{moment.rank}.",
                "figure": moment.figure,
                "tone": moment.tone,
                "finding": moment.finding,
                "about": " · ".join(about),
                "scene": stills[moment.frame] | {"safest": safest},
                "clip": clips.get(moment),
            }
        )
    return dict(galleries)
