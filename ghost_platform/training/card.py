"""The parts of a model card that every model has, in Markdown."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import pandas as pd

from ghost_platform.evaluation.folds import fallback_note
from ghost_platform.training.scoring import Scoring


def plain_card(
    name: str, about: str, scoring: Scoring, scores: pd.DataFrame, facts: Mapping[str, Any]
) -> str:
    weeks = ", ".join(map(str, facts["training_weeks"]))
    data = f"It learned from {'SIMULATED' if facts['simulated'] else 'real'} data of the weeks {weeks}."
    return "\n\n".join([f"# {name}", " ".join(about.split()), data, *score_section(scoring, scores)]) + "\n"


def score_section(scoring: Scoring, scores: pd.DataFrame) -> list[str]:
    """One variant's scores beside the baselines', and in each part of each breakdown that has several."""
    summary = scoring.summarise(scores)
    sampled = {f"{scoring.own}_on_sample": f"{scoring.methods[scoring.own]}, on the baselines' sample"}
    overall = summary[summary["breakdown"] == "overall"].set_index("method")
    tables = [_score_table(scoring, "method", overall, {scoring.own: ""} | sampled | dict(scoring.methods))]
    for breakdown, words in {**scoring.breakdowns, scoring.week: {}}.items():
        parts = summary[(summary["method"] == scoring.own) & (summary["breakdown"] == breakdown)]
        if len(parts) > 1:
            tables.append(_score_table(scoring, breakdown.replace("_", " "), parts.set_index("part"), words))
    return [
        "## Scores",
        f"Out of fold, from {scores['fold'].nunique()} fold(s), each model saved and reloaded. "
        f"{fallback_note(scores['held_out'].iloc[0]) or 'No model saw the weeks that it is scored on.'} "
        "± is one standard error across what was held out. Log loss is in nats; lower is better.",
        *tables,
    ]


def _score_table(scoring: Scoring, heading: str, summary: pd.DataFrame, words: Mapping[str, str]) -> str:
    lines = [
        [label, f"{summary.at[key, 'rows']:,}", *figures(scoring, summary.loc[key]).values()]
        for key, label in (words or {key: key for key in summary.index}).items()
        if key in summary.index
    ]
    return markdown_table([heading, "rows", *(metric.heading for metric in scoring.shown.values())], lines)


def figures(scoring: Scoring, means: Mapping[str, Any] | pd.Series) -> dict[str, str]:
    """The few scores that decide, by heading, rounded and with their standard errors where known."""
    return {
        metric.heading: " ± ".join(
            metric.style.format(means[key]) for key in (name, f"{name}_se") if pd.notna(means.get(key))
        )
        for name, metric in scoring.shown.items()
    }


def markdown_table(headings: Sequence[str], lines: Iterable[Sequence[object]]) -> str:
    rule = ["---", *["---:"] * (len(headings) - 1)]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in [headings, rule, *lines])
