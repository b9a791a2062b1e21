"""The goalkeeper ghost in the registry: its run, card, signature and evidence for promotion."""

import tempfile
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from ghost_platform.evaluation.means import group_means, merge_groups
from ghost_platform.goalkeeper import serving
from ghost_platform.goalkeeper.learning.inputs import MODEL_FEATURES
from ghost_platform.goalkeeper.model import KeeperModel
from ghost_platform.goalkeeper.rows.samples import is_usable
from ghost_platform.goalkeeper.settings import GhostGkSettings
from ghost_platform.goalkeeper.validation import cv_tables
from ghost_platform.goalkeeper.validation.card import model_card, model_name
from ghost_platform.goalkeeper.validation.drift import Drift, measure_drift
from ghost_platform.goalkeeper.validation.scoring import score_model
from ghost_platform.registry.records import Candidate, Evidence, Publication, RunRecord, Serving
from ghost_platform.registry.store import Registry

if TYPE_CHECKING:
    from matplotlib.figure import Figure

EXPERIMENT = "goalkeeper"
SERVING = Serving(
    loader=f"{serving.__name__}:load",
    inputs=MODEL_FEATURES,
    outputs=dict.fromkeys(serving.COLUMNS, 0) | {"probabilities": 2},
    params={"density": False},
)
_WEEKLY_METRICS = ["error_m", "log_loss", "cover_50", "cover_90", "area_90_m2"]
_GATE_METRICS = ["log_loss", "cover_90"]


def publish_keeper_model(
    registry: Registry,
    variant: str,
    folder: Path,
    rows: pd.DataFrame,
    cv_scores: pd.DataFrame,
    *,
    key: str,
    data_version: str,
    figures: Mapping[str, "Figure | bytes"],
    credit: str = "",
    run_settings: GhostGkSettings | None = None,
) -> Publication:
    """Register the model in `folder`, with its scores and card added, and decide its promotion.

    `rows` is the whole feature table, excluded rows too: the card counts them, and the champion is scored on
    the weeks of it that are new. `run_settings` are the pipeline's, for the run and the card's command.
    """
    model = KeeperModel.load(folder)
    scores = cv_tables.variant_scores(cv_scores, variant)
    ghost = scores[scores["method"] == cv_tables.GHOST]
    weekly = merge_groups(ghost, ["match_week"], _WEEKLY_METRICS)
    model.metadata["scores"] = cv_tables.headline(cv_scores, variant)
    model.metadata["weekly_scores"] = weekly.reset_index().to_dict("records")
    evidence = Evidence(
        scores=_with_blocks(
            merge_groups(ghost, ["match_week", "game_id", "period_id"], _GATE_METRICS).reset_index()
        ),
        baseline_gaps=cv_tables.baseline_gaps(scores),
        training_weeks=model.metadata["training_weeks"],
        simulated=model.metadata["simulated"],
        support=f"a grid {model.grid.depth_m:g} m deep",
    )
    data = "simulated" if evidence.simulated else "real"
    run = RunRecord(
        name=f"{variant} to {weekly.index[-1]}" + (" (simulated)" if evidence.simulated else ""),
        params={
            **(run_settings or model.settings).model_dump(),
            **model.settings.model_dump(),
            "variant": variant,
            "data": data,
            "data_version": data_version,
            "training_rows": model.metadata["training_rows"],
            "training_weeks": len(evidence.training_weeks),
            "folds": scores["fold"].nunique(),
            "held_out": scores["held_out"].iloc[0],
        },
        metrics=model.metadata["scores"]
        | {f"gap/{name}": gap for name, gap in evidence.baseline_gaps.items()},
        weekly=weekly,
        tables={"cv_summary.csv": cv_tables.summarise_scores(scores)},
        figures=figures,
        card=model_card(model, variant, rows, scores, credit, run_settings),
    )
    with tempfile.TemporaryDirectory() as scratch:
        carded = Path(scratch) / "model"
        model.save(carded, card=run.card)
        candidate = Candidate(model_name(variant), key, carded, SERVING, run, evidence, EXPERIMENT)
        return registry.publish(candidate, partial(_score_champion, rows))


def champion_drift(registry: Registry, rows: pd.DataFrame, variant: str = "default") -> Drift | None:
    """How the champion does on the weeks of `rows` that it never learned; None if there are none."""
    champion = registry.champion(model_name(variant))
    if champion is None or rows["match_week"].isin(champion.training_weeks).all():
        return None
    model = KeeperModel.load(registry.fetch(champion.uri))
    return measure_drift(model, rows[~rows["match_week"].isin(champion.training_weeks)])


def _score_champion(rows: pd.DataFrame, folder: Path, weeks: list[str]) -> pd.DataFrame:
    champion = KeeperModel.load(folder)
    rows = rows[rows["match_week"].isin(weeks) & is_usable(rows, champion.grid)]
    if rows.empty:
        return pd.DataFrame()
    return _with_blocks(
        group_means(score_model(champion, rows), ["match_week", "game_id", "period_id"], _GATE_METRICS)
    )


def _with_blocks(periods: pd.DataFrame) -> pd.DataFrame:
    """Each period is a block, so that one new match is enough to measure noise."""
    block = periods["game_id"] + "/" + periods["period_id"].astype(str)
    return periods.assign(week=periods["match_week"], block=block)[["week", "block", "rows", *_GATE_METRICS]]
