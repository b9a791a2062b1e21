"""The NFL models in the registry: their runs, cards, signatures and evidence for promotion."""

import tempfile
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from ghost_platform.evaluation.means import merge_groups
from ghost_platform.nfl import serving
from ghost_platform.nfl.models import CatchModel, load_model
from ghost_platform.nfl.validation import BASELINE, FOREST, game_scores, summarise
from ghost_platform.registry.records import Candidate, Evidence, Publication, RunRecord, Serving
from ghost_platform.registry.store import Registry

if TYPE_CHECKING:
    from matplotlib.figure import Figure

EXPERIMENT = "nfl"
_WEEKLY_METRICS = ["log_loss", "cde_loss", "cover_90", "mean_error_yd"]


def publish_nfl_model(
    registry: Registry,
    model: CatchModel,
    catches: pd.DataFrame,
    cv_scores: pd.DataFrame,
    key: str,
    data_version: str,
) -> Publication:
    """Register a model fitted to `catches`, and decide its promotion on its out-of-fold `cv_scores`."""
    scores = cv_scores[cv_scores["model"] == model.name]
    own, summary = scores[scores["method"] == FOREST], summarise(scores, ["method"]).set_index("method")
    weeks, simulated = model.metadata["training_weeks"], model.metadata["simulated"]
    model.metadata["scores"] = summary.loc[FOREST].dropna().to_dict()
    gap = float(summary.loc[BASELINE, "log_loss"] - summary.loc[FOREST, "log_loss"])
    run = RunRecord(
        name=f"{model.name} to week {weeks[-1]}" + (" (simulated)" if simulated else ""),
        params=model.settings.of_forests()
        | {"data": "simulated" if simulated else "real", "data_version": data_version}
        | {"training_rows": len(catches), "training_weeks": len(weeks)},
        metrics=model.metadata["scores"] | {f"gap/{BASELINE}": gap},
        weekly=merge_groups(own, ["week"], _WEEKLY_METRICS),
        tables={"cv_summary.csv": summary.reset_index()},
        card=_card(model, summary),
    )
    signature = Serving(
        f"{serving.__name__}:load", model.features, serving.OUTPUTS[model.name], {"density": False}
    )
    evidence = Evidence(_by_block(own), {BASELINE: gap}, weeks, simulated)

    def score_champion(folder: Path, new_weeks: list[int]) -> pd.DataFrame:
        return _by_block(game_scores(load_model(folder), catches[catches["week"].isin(new_weeks)]))

    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch) / "model"
        model.save(folder, card=run.card)
        return registry.publish(
            Candidate(model.name, key, folder, signature, run, evidence, EXPERIMENT), score_champion
        )


def log_comparison(
    registry: Registry, comparison: pd.DataFrame, figure: "Figure", key: str, simulated: bool
) -> str:
    """Log a run for each feature set, and one with the figure, whose page is returned."""
    data = "simulated" if simulated else "real"
    labels = ["model", "target", "features"]
    for (model, target, features), scores in comparison.set_index(labels).iterrows():
        params = {"model": model, "target": target, "features": features, "data": data}
        record = RunRecord(f"{target}: {features}", params, scores.dropna().to_dict())
        registry.log_run(f"{EXPERIMENT}-features", f"{key} {target} {features}", record)
    overview = RunRecord(
        "all feature sets",
        {"data": data},
        tables={"comparison.csv": comparison},
        figures={"comparison.png": figure},
    )
    return registry.log_run(f"{EXPERIMENT}-features", key, overview)


def _by_block(scores: pd.DataFrame) -> pd.DataFrame:
    return scores.rename(columns={"game_id": "block"})[["week", "block", "rows", "log_loss", "cover_90"]]


def _card(model: CatchModel, summary: pd.DataFrame) -> str:
    facts = model.metadata
    data, weeks = "SIMULATED" if facts["simulated"] else "real", ", ".join(map(str, facts["training_weeks"]))
    held_out = "week" if len(facts["training_weeks"]) > 1 else "game"
    rows = [
        f"| {method} | "
        + " | ".join(f"{row[name]:.3f} ± {row[f'{name}_se']:.3f}" for name in _WEEKLY_METRICS)
        + " |"
        for method, row in summary.iterrows()
    ]
    return "\n".join(
        [
            f"# {model.name}\n\n{type(model).__doc__}\n",
            f"It learned from {facts['training_catches']:,} {data} catches of weeks {weeks}, and reads "
            f"{', '.join(model.features)}.\n",
            f"## Scores, leaving one {held_out} out (± one standard error)\n",
            "| method | log loss | CDE loss | 90% region covers | error of the mean (yd) |",
            "|---|---|---|---|---|",
            *rows,
            "\n## Limits\n",
            "- It knows only completed passes with no penalty, caught outside the end zone.",
            "- The forest holds each training catch's response, so the data's terms apply to sharing it.",
            '- The method is that of Yurko, Nguyen and Pelechrinis, "NFL Ghosts".\n',
        ]
    )
