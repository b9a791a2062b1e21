"""Cross-validation folds that hold out whole weeks, because neighbouring frames are near copies."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ghost_platform.errors import InputError

_FALLBACK_NOTES = {
    "game_id": "There is only one week, so whole matches were held out instead of weeks.",
    "period_id": "There is only one match, so its periods were held out. These scores flatter the model.",
}


@dataclass(frozen=True)
class Fold:
    """The rows whose `column`, as text, is one of `held_out` are scored; all others may train."""

    column: str
    held_out: tuple[str, ...]

    @property
    def name(self) -> str:
        """The first held-out value and how many go with it, safe as a file or step name."""
        first = "".join(
            c if c.isascii() and (c.isalnum() or c == "-") else f"_{ord(c):x}" for c in self.held_out[0]
        )
        return first if len(self.held_out) == 1 else f"{first}_and_{len(self.held_out) - 1}_more"

    @property
    def note(self) -> str:
        return fallback_note(self.column)

    def holds_out(self, rows: pd.DataFrame) -> np.ndarray:
        codes, values = pd.factorize(rows[self.column], use_na_sentinel=False)
        return values.astype(str).isin(self.held_out)[codes]


def fallback_note(column: str) -> str:
    """What to tell the user when folds were made by `column`; empty for weeks."""
    return _FALLBACK_NOTES.get(column, "")


def make_folds(
    rows: pd.DataFrame, max_folds: int | None = None, by: Sequence[str] = ("match_week", "game_id")
) -> list[Fold]:
    """One fold for each value of the first column of `by` that has several.

    Past `max_folds` (0 or None for no cap), values are dealt to the folds in turn: every week is still scored
    once, and every fold trains on all parts of the season.
    """
    if max_folds and max_folds < 2:
        raise InputError(f"max_folds is {max_folds}, but cross-validation needs at least 2 folds.")
    for column in by:
        values = [str(value) for value in sorted(rows[column].dropna().unique())]
        if len(values) > 1:
            count = min(max_folds or len(values), len(values))
            return [Fold(column, tuple(values[start::count])) for start in range(count)]
    raise InputError(
        f"Nothing can be held out for cross-validation: the {len(rows):,} usable rows do not differ in "
        f"{' or '.join(by)}. Add another match."
    )
