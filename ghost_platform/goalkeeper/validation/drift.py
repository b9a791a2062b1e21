"""Whether a model does worse on a new week than its own cross-validation led us to expect."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ghost_platform.goalkeeper.model import KeeperModel
from ghost_platform.goalkeeper.rows.samples import is_usable
from ghost_platform.goalkeeper.validation.scoring import score_model

# A score slips when it leaves both this allowance and three standard deviations of the validated weeks.
ERROR_ALLOWANCE = 0.15
COVERAGE_ALLOWANCE = 0.05
# Fewer rows than this are a few passages of play, and say nothing about a week.
MIN_ROWS = 100


@dataclass(frozen=True)
class Drift:
    slipped: bool
    message: str
    figures: dict[str, float]


def measure_drift(model: KeeperModel, rows: pd.DataFrame) -> Drift | None:
    """Score a published model on rows that it has not learned; None if too few can be scored."""
    rows = rows[is_usable(rows, model.grid)]
    if len(rows) < MIN_ROWS:
        return None
    error, cover, log_loss = score_model(model, rows)[["error_m", "cover_90", "log_loss"]].mean()
    expected, weeks = model.metadata["scores"], pd.DataFrame(model.metadata["weekly_scores"])
    scatter = 3 * np.nan_to_num(weeks[["error_m", "cover_90"]].std())
    most_error = expected["error_m"] + max(ERROR_ALLOWANCE * expected["error_m"], scatter[0])
    least_cover = expected["cover_90"] - max(COVERAGE_ALLOWANCE, scatter[1])

    slips = [
        name for name, slip in (("error", error > most_error), ("coverage", cover < least_cover)) if slip
    ]
    verdict = f"The champion's {' and '.join(slips)} slipped" if slips else "The champion holds"
    message = (
        f"{verdict}: point error {error:.2f} m "
        f"(validated {expected['error_m']:.2f}, limit {most_error:.2f}), "
        f"90% coverage {cover:.1%} (validated {expected['cover_90']:.1%}, limit {least_cover:.1%})."
    )
    figures = {
        "rows": len(rows),
        "error_m": error,
        "error_limit_m": most_error,
        "cover_90": cover,
        "cover_90_limit": least_cover,
        "log_loss": log_loss,
    }
    return Drift(bool(slips), message, {name: float(value) for name, value in figures.items()})
