"""The gates that a challenger must pass to become champion."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ghost_platform.errors import GhostError
from ghost_platform.evaluation.means import merge_groups, pooled_means
from ghost_platform.registry.records import Decision, Evidence, Gate, Version

COVERAGE_RANGE = (0.85, 0.95)
# Noise is two standard errors, kept in this range: a few blocks can agree, or scatter, by chance.
NOISE_RANGE_NATS = (0.02, 0.10)
SERVED_WEEKS = 4


@dataclass(frozen=True)
class Contest:
    """A challenger, and ways to get scores that are shaped like its `Evidence.scores`.

    Attributes:
        score: Scores a version, or with None the challenger's final fit, on some weeks of today's rows.
        read_folds: A version's own out-of-fold scores.
    """

    evidence: Evidence
    fit: str
    score: Callable[[Version | None, list[str]], pd.DataFrame]
    read_folds: Callable[[Version], pd.DataFrame]

    def decide(
        self, champion: Version | None, best: Version | None, rejected: Collection[str] = ()
    ) -> Decision:
        """`best` is an earlier champion that the present one did not beat; `rejected` are fits."""
        evidence = self.evidence
        is_rival = champion is not None and champion.simulated == evidence.simulated
        rivals = {"champion": champion, "best": best} if is_rival else {}
        bouts = {name: self._against(name, rival) for name, rival in rivals.items() if rival}
        served = self._served_gate(champion if is_rival else None)
        gates = (_baseline_gate(evidence), *_coverage_gates(evidence), served, *bouts.values())

        def verdict(promoted: bool, reason: str) -> Decision:
            return Decision(promoted, f"{'Promoted' if promoted else 'Not promoted'}: {reason}.", gates)

        if not np.isfinite([*evidence.scores["log_loss"], served.figures["log_loss"]]).all():
            return verdict(False, "some of its scores are not numbers")
        if self.fit in rejected:
            return verdict(False, "a person took this same fit out of service")
        if champion is None:
            return verdict(True, "there was no champion")
        if not is_rival:
            kinds = "a real model replaces a simulated one", "a simulated model never replaces a real one"
            return verdict(not evidence.simulated, kinds[evidence.simulated])
        if self.fit == champion.fit:
            return replace(
                verdict(True, f"it is the fit of version {champion.number}"),
                best=best.number if best else None,
            )
        if missed := [gate.name for gate in gates if not gate.passed]:
            return verdict(False, f"against version {champion.number} it missed {', '.join(missed)}")
        has_won = bouts["best" if best else "champion"].figures.get("excess", 0) <= 0
        passed = verdict(True, f"it passed every gate against version {champion.number}")
        return replace(passed, best=None if has_won else (best or champion).number)

    def _against(self, name: str, rival: Version) -> Gate:
        """Compare log losses on the weeks that the rival never saw, and fold with fold on the others."""
        ours = self.evidence.scores
        if rival.support not in ("", self.evidence.support):
            # A smaller grid drops the hardest rows, and would win on that alone.
            detail = (
                f"Log loss on {self.evidence.support} cannot be compared with version {rival.number}'s, on "
                f"{rival.support}. To change over, use `ghost models promote`."
            )
            return Gate(name, False, detail)
        unseen = [week for week in ours["week"].astype(str).unique() if week not in rival.training_weeks]
        found, trouble = {}, ""
        try:
            if unseen and (pairs := _pairs(ours, self.score(rival, unseen))) is not None:
                found[f"{len(unseen)} week(s) new to it"] = _compare(pairs)
        except GhostError as error:
            # A champion that no longer loads must not block its own replacement for ever.
            trouble = f" It could not be scored: {error}"
        if (folds := self._folds(rival)) is not None:
            if (pairs := _pairs(ours, folds)) is not None:
                found["the matches that both validated on"] = _compare(pairs)
            elif not found:
                found["their own folds, which share no match"] = _figures(_mean(ours), _mean(folds), np.inf)
        if not found:
            return Gate(name, True, f"Version {rival.number} has lost its files, so nothing was compared.")
        detail = " ".join(
            f"Log loss is {f['log_loss']:.3f} against version {rival.number}'s {f['champion_log_loss']:.3f} "
            f"on {basis}; the gate allows up to {f['noise']:.3f} more."
            for basis, f in found.items()
        )
        is_within = all(f["excess"] <= f["noise"] for f in found.values())
        return Gate(name, is_within, detail + trouble, max(found.values(), key=lambda f: f["excess"]))

    def _served_gate(self, champion: Version | None) -> Gate:
        """Folds stand in for the final fit, and may have missed what it learned.

        It has seen these weeks, so its loss on them is no score. But it must not be above that of models
        that had not.
        """
        known = self._folds(champion) if champion and champion.support == self.evidence.support else None
        learned = list(map(str, self.evidence.training_weeks))
        for folds in (known, self.evidence.scores):
            weeks = [] if folds is None else [w for w in learned if w in set(folds["week"].astype(str))]
            weeks = weeks[:: -(-len(weeks) // SERVED_WEEKS) or 1]
            if weeks and (pairs := _pairs(self.score(None, weeks), folds)) is not None:
                loss, limit = _mean(pairs), _mean(pairs, "rival") + NOISE_RANGE_NATS[1]
                detail = (
                    f"On weeks that it learned, the final fit's log loss is {loss:.3f} (limit {limit:.3f})."
                )
                return Gate("served", bool(loss <= limit), detail, {"log_loss": loss, "limit": limit})
        return Gate("served", False, "The final fit could not be scored.", {"log_loss": np.nan})

    def _folds(self, version: Version) -> pd.DataFrame | None:
        try:
            return self.read_folds(version)
        except GhostError:
            return None


def _pairs(ours: pd.DataFrame, theirs: pd.DataFrame) -> pd.DataFrame | None:
    """The blocks that both have scored, with the other's log loss as `rival`."""
    keys = ["week", "block"]
    if ours.empty or theirs.empty:
        return None
    mine, rival = (
        merge_groups(s.astype(dict.fromkeys(keys, str)), keys, ["log_loss"]) for s in (ours, theirs)
    )
    pairs = mine.join(rival["log_loss"].rename("rival"), how="inner").reset_index(drop=True)
    return pairs if len(pairs) else None


def _compare(pairs: pd.DataFrame) -> dict[str, float]:
    pairs = pairs.assign(excess=pairs["log_loss"] - pairs["rival"], pair=pairs.index)
    return _figures(_mean(pairs), _mean(pairs, "rival"), pooled_means(pairs, ["excess"], "pair")["excess_se"])


def _figures(loss: float, rival: float, error: float) -> dict[str, float]:
    noise = float(np.clip(2 * np.nan_to_num(error, posinf=1), *NOISE_RANGE_NATS))
    # A rival whose loss is no number is beaten by any that is.
    excess = -np.inf if np.isnan(rival) else loss - rival
    return {"log_loss": loss, "champion_log_loss": rival, "excess": excess, "noise": noise}


def _mean(scores: pd.DataFrame, column: str = "log_loss") -> float:
    return float(np.average(scores[column], weights=scores["rows"]))


def _baseline_gate(evidence: Evidence) -> Gate:
    gaps = {name: float(gap) for name, gap in evidence.baseline_gaps.items()}
    if not gaps:
        return Gate("baselines", False, "No baseline was scored.")
    best = min(gaps, key=gaps.__getitem__)
    passed = all(gap > 0 for gap in gaps.values())
    detail = (
        f"Log loss is {abs(gaps[best]):.3f} {'under' if passed else 'over'} the best baseline's ({best})."
    )
    return Gate("baselines", passed, detail, gaps)


def _coverage_gates(evidence: Evidence) -> list[Gate]:
    if "cover_90" not in evidence.scores:
        return []
    cover, (low, high) = _mean(evidence.scores, "cover_90"), COVERAGE_RANGE
    detail = f"The 90% region covers {cover:.1%}; it should cover {low:.0%} to {high:.0%}."
    return [Gate("coverage", low <= cover <= high, detail, {"cover_90": cover})]
