"""A season's figures: feature sets (the paper's S1 and S2), δ against yards allowed (5) and team EPA (6)."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ghost_platform.nfl.leaderboards import MIN_PLAYS, UNITS
from ghost_platform.nfl.models import GhostModel, YacModel
from ghost_platform.reports.nfl.play import DEFENSE, OFFENSE

COMPARED = {
    YacModel.name: {
        "cde_loss": "CDE loss",
        "mean_rmse_yd": "RMSE of the mean (yd)",
        "mode_rmse_yd": "RMSE of the mode (yd)",
    },
    GhostModel.name: {
        "log_loss": "cross-entropy (nats)",
        "mean_error_yd": "distance to the mean (yd)",
        "mode_error_yd": "distance to the mode (yd)",
    },
}
_STYLES = ((OFFENSE, "o"), (DEFENSE, "s"))


def comparison_figure(comparison: pd.DataFrame, simulated: bool) -> Figure:
    figure = _new_figure(
        (11, 5), "Feature sets, out of fold; lower is better, bars are 1 standard error", simulated
    )
    for panels, (model, metrics) in zip(figure.subplots(2, 3, sharey="row"), COMPARED.items(), strict=True):
        targets = comparison[comparison["model"] == model].groupby("target", sort=False)
        for axes, (metric, label) in zip(panels, metrics.items(), strict=True):
            for (target, rows), (colour, marker) in zip(targets, _STYLES, strict=False):
                errors = rows[f"{metric}_se"]
                axes.errorbar(
                    rows[metric], rows["features"], xerr=errors, fmt=marker, color=colour, label=target
                )
            _finish(axes, label, "")
            axes.margins(y=0.15)
            axes.locator_params(axis="x", nbins=4)
        panels[0].invert_yaxis()
        panels[0].set_ylabel(model)
    panels[-1].legend(title="predicts", frameon=False, loc="upper left", bbox_to_anchor=(1, 1))
    return figure


def yac_figure(players: pd.DataFrame, simulated: bool) -> Figure:
    figure = _new_figure((5.5, 4.2), f"Defenders with {MIN_PLAYS} or more catches", simulated)
    axes, regulars = figure.subplots(), players[players["plays"] >= MIN_PLAYS]
    for (unit, groups), (colour, marker) in zip(UNITS.items(), _STYLES, strict=True):
        rows = regulars[regulars["position_group"].isin(groups)]
        axes.scatter(
            rows["mean_delta"], rows["mean_yac"], 20, colour, marker=marker, alpha=0.7, lw=0, label=unit
        )
    axes.legend(frameon=False)
    _finish(axes, "mean δ", "mean yards after the catch allowed")
    return figure


def epa_figure(teams: pd.DataFrame, simulated: bool) -> Figure:
    figure = _new_figure((11, 4.2), "Defences: lower is better on both axes", simulated)
    for axes, scale in zip(figure.subplots(1, 2), ("total", "mean"), strict=True):
        x, y = teams[f"{scale}_delta"], teams[f"{scale}_epa"]
        axes.scatter(x, y, 14, OFFENSE)
        for team, spot in zip(teams["team"], zip(x, y, strict=True), strict=True):
            axes.annotate(team, spot, (3, 2), textcoords="offset points", fontsize=8, parse_math=False)
        _finish(axes, f"{scale} δ on catches", f"{scale} EPA allowed on passing plays")
    return figure


def _new_figure(size: tuple[float, float], title: str, simulated: bool) -> Figure:
    figure = Figure(figsize=size, layout="constrained")
    figure.suptitle(title + (" (SIMULATED)" if simulated else ""))
    return figure


def _finish(axes: Axes, xlabel: str, ylabel: str) -> None:
    axes.set(xlabel=xlabel, ylabel=ylabel)
    axes.spines[["top", "right"]].set_visible(False)
