"""The gates that a challenger must pass to become champion."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from ghost_platform.errors import GhostError
from ghost_platform.evaluation.means import merge_groups, pooled_means
from ghost_platform.registry.records import Decision, Evidence, Gate, Version

COVERAGE_RANGE = (0.85, 0.95)
# Noise is two standard errors, kept in this range: a few blocks can agree, or scatter, by chance.
NOISE_RANGE_NATS = (0.02, 0.10)


def decide(evidence: Evidence, champion: Version | None, compare: Callable[[Version], Gate]) -> Decision:
    """Apply the gates. `compare` is called only where the champion is a fair rival."""
    gates = (_baseline_gate(evidence), _coverage_gate(evidence))
    if champion is None:
        return Decision(True, "Champion: it is the first version.", gates)
    if champion.simulated and not evidence.simulated:
        return Decision(True, "Champion: it is the first version trained on real matches.", gates)
    if evidence.simulated and not champion.simulated:
        return Decision(False, "Not promoted: a simulated model never replaces a real one.", gates)
    every_gate = (*gates, compare(champion))
    if missed := [gate.name for gate in every_gate if not gate.passed]:
        summary = f"Not promoted (missed: {', '.join(missed)}): version {champion.number} stays champion."
        return Decision(False, summary, every_gate)
    return Decision(
        True, f"Champion: it passed every gate and replaces version {champion.number}.", every_gate
    )


def champion_gate(
    evidence: Evidence,
    champion: Version,
    score_weeks: Callable[[list[Any]], pd.DataFrame],
    read_folds: Callable[[], pd.DataFrame],
) -> Gate:
    """Compare log losses on the weeks that the champion never saw or, with no such week, on their folds."""
    if champion.support not in ("", evidence.support):
        # A smaller grid drops the hardest rows, and would win on that alone.
        detail = (
            f"Log loss on {evidence.support} cannot be compared with the champion's, on {champion.support}. "
            "To change over, use `ghost models promote`."
        )
        return Gate("champion", False, detail)
    unseen = [week for week in evidence.scores["week"].unique() if str(week) not in champion.training_weeks]
    trouble = ""
    if unseen:
        try:
            if len(scores := score_weeks(unseen)):
                return _compare(evidence.scores, scores, f"{len(unseen)} week(s) new to the champion")
        except GhostError as error:
            # A champion that no longer loads must not block its own replacement for ever.
            trouble = f" (the champion could not be scored: {error})"
    return _compare(evidence.scores, read_folds(), f"the folds of both{trouble}")


def _compare(ours: pd.DataFrame, theirs: pd.DataFrame, basis: str) -> Gate:
    keys = ["week", "block"]
    mine, rival = (
        merge_groups(s.astype(dict.fromkeys(keys, str)), keys, ["log_loss"]) for s in (ours, theirs)
    )
    pairs = mine.join(rival["log_loss"].rename("rival"), how="inner").reset_index(drop=True)
    if pairs.empty:
        basis += ", which share no match"
        loss, rival_loss = (np.average(s["log_loss"], weights=s["rows"]) for s in (mine, rival))
        error = np.inf
    else:
        pairs = pairs.assign(excess=pairs["log_loss"] - pairs["rival"], pair=pairs.index)
        means = pooled_means(pairs, ["log_loss", "rival", "excess"], unit="pair")
        loss, rival_loss, error = means["log_loss"], means["rival"], means["excess_se"]
    noise = float(np.clip(2 * np.nan_to_num(error, posinf=1), *NOISE_RANGE_NATS))
    return Gate(
        "champion",
        bool(loss - rival_loss <= noise),
        f"Log loss is {loss:.3f} against the champion's {rival_loss:.3f} on {basis}; "
        f"it may be {noise:.3f} worse.",
        {"log_loss": float(loss), "champion_log_loss": float(rival_loss), "noise": noise},
    )


def _baseline_gate(evidence: Evidence) -> Gate:
    gaps = {name: float(gap) for name, gap in evidence.baseline_gaps.items()}
    if not gaps:
        return Gate("baselines", False, "No baseline was scored.")
    best = min(gaps, key=gaps.__getitem__)
    passed = all(gap > 0 for gap in gaps.values())
    side = "under" if passed else "over"
    return Gate(
        "baselines", passed, f"Log loss is {abs(gaps[best]):.3f} {side} the best baseline's ({best}).", gaps
    )


def _coverage_gate(evidence: Evidence) -> Gate:
    cover = float(np.average(evidence.scores["cover_90"], weights=evidence.scores["rows"]))
    low, high = COVERAGE_RANGE
    detail = f"The 90% region covers {cover:.1%}; it should cover {low:.0%} to {high:.0%}."
    return Gate("coverage", low <= cover <= high, detail, {"cover_90": cover})
