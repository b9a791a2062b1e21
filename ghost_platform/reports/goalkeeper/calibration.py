"""Figures of a cross-validation: whether the regions cover what they claim, and the scores week by week."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from ghost_platform.evaluation.scores import REGION_PERCENTS
from ghost_platform.goalkeeper.validation.cv_tables import (
    BALL_ZONES,
    GHOST,
    GHOST_ON_SAMPLE,
    METHODS,
    summarise_scores,
    variant_scores,
)

# Okabe and Ito's colours. The last three are all greyish without red-green vision, so the markers differ too.
_STYLES: list[dict] = [
    {"color": colour, "marker": marker, "markersize": 5}
    for colour, marker in zip(("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#777777"), "os^Dx", strict=True)
]
_METHODS = {method: label for method, label in METHODS.items() if method != GHOST_ON_SAMPLE}
_WEEKLY = {"error_m": "point error (m)", "log_loss": "log loss (nats)", "cover_90": "90% region covers"}


def calibration_figures(scores: pd.DataFrame, variant: str, simulated: bool = False) -> dict[str, Figure]:
    """The figures of one variant's CvScores, by file name."""
    summary = summarise_scores(variant_scores(scores, variant))
    subject = f"{variant} model, out of fold" + (", SIMULATED matches" if simulated else "")
    return {"calibration.png": _calibration(summary, subject), "weekly_scores.png": _weekly(summary, subject)}


def _calibration(summary: pd.DataFrame, subject: str) -> Figure:
    figure = Figure(figsize=(10, 4.8), layout="constrained")
    by_method, by_zone = figure.subplots(1, 2, sharey=True)
    _coverage(by_method, summary[summary["breakdown"] == "overall"].set_index("method"), _METHODS)
    zones = summary[(summary["breakdown"] == "ball_zone") & (summary["method"] == GHOST)]
    _coverage(by_zone, zones.set_index("part"), BALL_ZONES)
    by_method.set(title="The ghost and its baselines", ylabel="covered minus claimed (points)")
    by_zone.set(title="The ghost, by where the ball is")
    figure.suptitle(f"Calibration: {subject}. Above zero a region is too wide; bars are 1 standard error.")
    return figure


def _coverage(axes: Axes, table: pd.DataFrame, labels: Mapping[str, str]) -> None:
    claimed = np.array(REGION_PERCENTS)
    axes.axhline(0, color="black", linewidth=0.8)
    for index, (key, label) in enumerate(labels.items()):
        if key in table.index:
            cover, error = (
                100 * table.loc[key, [f"cover_{p}{suffix}" for p in claimed]].to_numpy(float)
                for suffix in ("", "_se")
            )
            # Nudged apart, so that the bars do not hide each other.
            at = claimed + 0.4 * (index - len(labels) / 2)
            width = 2.5 if key == GHOST else 1.2
            axes.errorbar(at, cover - claimed, error, lw=width, label=label, **_STYLES[index])
    axes.set(xticks=claimed, xlabel="region (% claimed)")
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.16), ncols=2, frameon=False, fontsize="small")


def _weekly(summary: pd.DataFrame, subject: str) -> Figure:
    table = summary[summary["breakdown"] == "match_week"].pivot(
        index="part", columns="method", values=list(_WEEKLY)
    )
    figure = Figure(figsize=(10, 6.5), layout="constrained")
    panels = figure.subplots(len(_WEEKLY), sharex=True)
    for axes, (metric, title) in zip(panels, _WEEKLY.items(), strict=True):
        for style, (method, label) in zip(_STYLES, _METHODS.items(), strict=True):
            width, layer = (2.5, 3) if method == GHOST else (1.0, 2)
            axes.plot(table[metric, method], lw=width, zorder=layer, label=label, **style)
        axes.set(ylabel=title)
        axes.spines[["top", "right"]].set_visible(False)
    panels[-1].axhline(0.9, color="black", linewidth=0.8)
    panels[-1].yaxis.set_major_formatter("{x:.0%}")
    panels[-1].xaxis.set_major_locator(MaxNLocator(10, integer=True, min_n_ticks=1))
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=5, frameon=False)
    figure.suptitle(f"Scores by held-out week: {subject}")
    return figure
