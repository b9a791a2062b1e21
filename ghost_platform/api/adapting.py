"""A model that is adapted to a folder of matches, as a model folder."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from ghost_platform.api.model import resolve_model
from ghost_platform.errors import InputError
from ghost_platform.goalkeeper.adapting import adapt, describe_adaptation
from ghost_platform.goalkeeper.rows.features import keeper_features
from ghost_platform.providers.discovery import require_matches
from ghost_platform.storage.artifact import CHECKSUMS

SAMPLE_HZ = 2


def write_adapted(
    path: Path,
    out: Path,
    model: str,
    overwrite: bool,
    competition: Sequence[str],
    season: Sequence[str],
    warehouse: Path,
) -> str:
    """Save the adapted model in `out`, and describe it."""
    out = out.expanduser()
    if (out / CHECKSUMS).exists() and not overwrite:
        raise InputError(f"{out} already holds a model. Add --overwrite to replace it.")
    ghost, pieces = resolve_model(model, warehouse), []
    for source in require_matches(path, competition, season):
        match = source.load()
        rows = keeper_features(match, SAMPLE_HZ, ghost.grid)
        pieces.append(rows.assign(provider=match.info.provider, simulated=match.info.simulated))
    adapted = adapt(ghost, pd.concat(pieces, ignore_index=True))
    report = describe_adaptation(adapted)
    adapted.save(out, card=f"# An adapted goalkeeper ghost\n\n```\n{report}\n```\n")
    return report
