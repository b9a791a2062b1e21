"""Each keeper's or team's mean grades by situation, with intervals that respect how little data there is."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from ghost_platform.evaluation.resampling import MIN_CLUSTERS, resampled_means
from ghost_platform.goalkeeper.grading.grades import GRADED, UNUSUAL_LEVEL
from ghost_platform.goalkeeper.grading.situations import situations

MEASURES = ("depth_offset_m", "near_post_offset_m", "deterrent_value")
MIN_MINUTES = 0.25
BLOCK_MINUTES = 3
SMALLEST_LEAGUE = 5


def summarise(
    grades: pd.DataFrame, by: str = "player_id", splits: Callable[[pd.DataFrame], pd.DataFrame] = situations
) -> pd.DataFrame:
    """One row for each keeper (or team) and situation that was graded; the split `all` is his whole record.

    Means are over time. `basis` says what was resampled for the 90% intervals: `matches`, `time_blocks`
    where there are too few matches, or `too_little`, and then there are no means either. `splits` gives a
    column of labels for each way to split the rows.
    """
    graded = grades[grades["status"] == GRADED]
    seconds = graded["duration_seconds"]
    clusters = pd.DataFrame(
        {
            by: graded[by].astype("category"),
            "match": graded.groupby("game_id").ngroup(),
            "block": time_blocks(graded),
        }
    )
    terms = pd.DataFrame({"seconds": seconds, "unusual": seconds * (graded["density_level"] > UNUSUAL_LEVEL)})
    for name in MEASURES:
        terms[name], terms[f"{name}_seconds"] = seconds * graded[name], seconds * graded[name].notna()

    tables = []
    for split, labels in {"all": pd.Series("all", graded.index), **dict(splits(graded).items())}.items():
        blocks = terms.groupby(
            [clusters[by], labels.rename("situation"), clusters.match, clusters.block]
        ).sum()
        table = _summarise_blocks(blocks.reset_index(), [by, "situation"]).reset_index()
        table.insert(1, "split", split)
        tables.append(table.astype(dict.fromkeys([by, "split", "situation", "basis"], "str")))
    return pd.concat(tables).sort_values(by, kind="stable", ignore_index=True)


def time_blocks(grades: pd.DataFrame) -> pd.Series:
    """A number for each block of a few minutes, in order of play."""
    block = grades["time_seconds"] // (60 * BLOCK_MINUTES)
    return grades.groupby(["game_id", "period_id", block]).ngroup()


def _summarise_blocks(blocks: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    groups = blocks.groupby(keys)
    table = pd.DataFrame({"matches": groups["match"].nunique(), "minutes": groups["seconds"].sum() / 60})
    is_enough = (table["minutes"] >= MIN_MINUTES) & (groups.size() >= MIN_CLUSTERS)
    table["basis"] = np.select(
        [~is_enough, table["matches"] >= MIN_CLUSTERS], ["too_little", "matches"], "time_blocks"
    )
    by_match = groups["match"].transform("nunique") >= MIN_CLUSTERS
    blocks = blocks.assign(cluster=blocks["match"].where(by_match, blocks["block"]))
    for name in MEASURES:
        weight = f"{name}_seconds"
        means = resampled_means(
            blocks.assign(mean=blocks[name] / blocks[weight]), keys, "mean", "cluster", weight
        )
        means = means.reindex(table.index).where(is_enough, axis=0)
        bias = _ghost_bias(groups[name].sum(), groups[weight].sum())
        table[name] = means["mean"]
        table[f"{name}_low"] = means["low"] - bias.clip(lower=0)
        table[f"{name}_high"] = means["high"] - bias.clip(upper=0)
    table["unusual_share"] = (groups["unusual"].sum() / groups["seconds"].sum()).where(is_enough)
    return table


def _ghost_bias(sums: pd.Series, seconds: pd.Series) -> pd.Series:
    """The whole league's mean in each row's situation, which a perfect ghost would make zero.

    Every match shares this error, so resampling cannot see it. Intervals stretch to allow for it, or a long
    season would show every average keeper as clearly different.
    """
    league = pd.DataFrame({"sum": sums, "seconds": seconds, "members": seconds > 0})
    league = league.groupby("situation").transform("sum")
    return (league["sum"] / league["seconds"]).where(league["members"] >= SMALLEST_LEAGUE, 0)
