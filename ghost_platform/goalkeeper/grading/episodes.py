"""The spells in which a keeper was farthest from typical, for finding on video."""

import numpy as np
import pandas as pd

from ghost_platform.goalkeeper.grading.grades import UNUSUAL_LEVEL
from ghost_platform.goalkeeper.grading.situations import OWN_THIRD_ZONES, situations
from ghost_platform.tracking.clock import CLOCK_AT_START_S

LONGEST_LULL_S = 3.0
# Beyond this the tail of a density is too thin to rank positions by.
HIGHEST_LEVEL = 0.999


def unusual_episodes(grades: pd.DataFrame, per_keeper: int = 3) -> pd.DataFrame:
    """Each keeper's top episodes with the ball in his own third, then his top ones elsewhere.

    An episode is a spell outside the ghost's 90% region. `surprise` ranks them: -log(1 - level), summed over
    its seconds. They are ranked in two lists, or long idle spells would crowd out the dangerous ones. The
    offsets and situation are those of the moment when he was farthest from the ghost.
    """
    track = ["player_id", "team_id", "game_id", "period_id"]
    rows = grades[grades["density_level"] > UNUSUAL_LEVEL]
    rows = rows.sort_values([*track, "time_seconds"], ignore_index=True)
    rows = rows.assign(
        surprise=-np.log1p(-rows["density_level"].clip(upper=HIGHEST_LEVEL)) * rows["duration_seconds"],
        distance=np.hypot(rows["depth_offset_m"], rows["near_post_offset_m"]),
    )
    spells = rows.groupby((~(rows.groupby(track)["time_seconds"].diff() <= LONGEST_LULL_S)).cumsum())
    peaks = rows.loc[spells["distance"].idxmax()].reset_index(drop=True)
    start, end = spells["time_seconds"].min().to_numpy(), spells["time_seconds"].max().to_numpy()
    episodes = peaks[track].assign(
        start_seconds=start,
        duration_seconds=end - start + peaks["duration_seconds"],
        surprise=spells["surprise"].sum().to_numpy(),
        **peaks[["depth_offset_m", "near_post_offset_m"]],
        **situations(peaks).astype("str"),
    )
    episodes = episodes.assign(elsewhere=~episodes["ball_zone"].isin(OWN_THIRD_ZONES))
    ranked = episodes.sort_values(["player_id", "elsewhere", "surprise"], ascending=[True, True, False])
    top = ranked.groupby(["player_id", "elsewhere"]).head(per_keeper).drop(columns="elsewhere")
    clocks = map(stadium_clock, top["period_id"], top["start_seconds"])
    return top.assign(clock=pd.array(list(clocks), "str")).reset_index(drop=True)


def stadium_clock(period: int, seconds: float) -> str:
    """Minutes and seconds as the stadium clock shows them: the second half starts at 45:00."""
    minutes, rest = divmod(int(CLOCK_AT_START_S.get(period, 0) + max(seconds, 0)), 60)
    return f"{minutes}:{rest:02d}"
