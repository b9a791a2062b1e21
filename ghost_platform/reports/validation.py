"""Figures of any model's validation: whether its regions cover what they claim, and its scores by week."""

from collections.abc import Mapping
from itertools import cycle

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from ghost_platform.evaluation.scores import REGION_PERCENTS
from ghost_platform.training.fit_set import week_order
from ghost_platform.training.scoring import Scoring

# Okabe and Ito's colours. The last three are all greyish without red-green vision, so the markers differ too.
_STYLES: list[dict] = [
    {"color": colour, "marker": marker, "markersize": 5}
    for colour, marker in zip(("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#777777"), "os^Dx", strict=True)
]


def validation_figures(
    scoring: Scoring, scores: pd.DataFrame, name: str, simulated: bool
) -> dict[str, Figure]:
    """The figures of one variant's scores, by file name."""
    summary = scoring.summarise(scores)
    subject = f"{name}, out of fold" + (", SIMULATED data" if simulated else "")
    figures = {"calibration.png": _calibration(scoring, summary, subject)} if "cover_90" in summary else {}
    if "happened" in summary:
        figures["calibration.png"] = _reliability(scoring, summary, subject)
    return figures | {"weekly_scores.png": _weekly(scoring, summary, subject)}


def _calibration(scoring: Scoring, summary: pd.DataFrame, subject: str) -> Figure:
    figure = Figure(figsize=(10, 4.8), layout="constrained")
    worded = {name: words for name, words in scoring.breakdowns.items() if words}
    first, *others = figure.subplots(1, 1 + len(worded), sharey=True, squeeze=False)[0]
    _coverage(first, summary[summary["breakdown"] == "overall"].set_index("method"), scoring.methods)
    first.set(title="The model and its baselines", ylabel="covered minus claimed (points)")
    for axes, (name, words) in zip(others, worded.items(), strict=True):
        parts = summary[(summary["breakdown"] == name) & (summary["method"] == scoring.own)]
        _coverage(axes, parts.set_index("part"), words)
        axes.set(title=f"The model, by {name.replace('_', ' ')}")
    figure.suptitle(f"Calibration: {subject}\nAbove zero a region is too wide; bars are 1 standard error.")
    return figure


def _reliability(scoring: Scoring, summary: pd.DataFrame, subject: str) -> Figure:
    """For a model of chances: how often the event `happened`, in each band of the `chance` that it gave."""
    figure = Figure(figsize=(6, 6), layout="constrained")
    axes, bands = figure.subplots(), summary[summary["breakdown"] == "chance_band"]
    axes.axline((0, 0), slope=1, color="black", linewidth=0.8)
    for style, (method, label) in zip(cycle(_STYLES), scoring.methods.items()):
        own = bands[bands["method"] == method]
        axes.errorbar(own["chance"], own["happened"], own["happened_se"], label=label, **style)
    axes.set(xlabel=scoring.metrics["chance"].heading, ylabel=scoring.metrics["happened"].heading)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter("{x:.0%}")
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(loc="upper left", frameon=False)
    figure.suptitle(f"Calibration: {subject}\nBars are 1 standard error.")
    return figure


def _coverage(axes: Axes, table: pd.DataFrame, labels: Mapping[str, str]) -> None:
    claimed = np.array([p for p in REGION_PERCENTS if f"cover_{p}" in table])
    axes.axhline(0, color="black", linewidth=0.8)
    for index, (style, (key, label)) in enumerate(zip(cycle(_STYLES), labels.items())):
        if key in table.index:
            cover, error = (
                100 * table.loc[key, [f"cover_{p}{suffix}" for p in claimed]].to_numpy(float)
                for suffix in ("", "_se")
            )
            # Nudged apart, so that the bars do not hide each other.
            at = claimed + 0.4 * (index - len(labels) / 2)
            axes.errorbar(at, cover - claimed, error, lw=1.2 if index else 2.5, label=label, **style)
    axes.set(xticks=claimed, xlabel="region (% claimed)")
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.16), ncols=2, frameon=False, fontsize="small")


def _weekly(scoring: Scoring, summary: pd.DataFrame, subject: str) -> Figure:
    metrics = dict([(name, metric) for name, metric in scoring.shown.items() if metric.best][:3])
    table = summary[summary["breakdown"] == scoring.week].pivot(
        index="part", columns="method", values=list(metrics)
    )
    table = table.loc[sorted(table.index, key=week_order)]
    figure = Figure(figsize=(10, 2 + 1.5 * len(metrics)), layout="constrained")
    panels = figure.subplots(len(metrics), sharex=True, squeeze=False)[:, 0]
    for axes, (name, metric) in zip(panels, metrics.items(), strict=True):
        for style, (method, label) in zip(cycle(_STYLES), scoring.methods.items()):
            width, layer = (2.5, 3) if method == scoring.own else (1.0, 2)
            axes.plot(table[name, method], lw=width, zorder=layer, label=label, **style)
        axes.set(ylabel=metric.heading)
        axes.spines[["top", "right"]].set_visible(False)
        if name == "cover_90":
            axes.axhline(0.9, color="black", linewidth=0.8)
            axes.yaxis.set_major_formatter("{x:.0%}")
    panels[-1].xaxis.set_major_locator(MaxNLocator(10, integer=True, min_n_ticks=1))
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=5, frameon=False)
    figure.suptitle(f"Scores by held-out week: {subject}")
    return figure
