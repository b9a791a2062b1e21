"""Features and ghosts for matches, bare frames and SPADL actions."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from ghost_platform.api.model import resolve_model
from ghost_platform.errors import InputError
from ghost_platform.goalkeeper import features
from ghost_platform.goalkeeper.densities import Grid
from ghost_platform.goalkeeper.model import KeeperModel
from ghost_platform.providers.loading import load_match
from ghost_platform.tracking.match import Match


def keeper_features(match: Match, sample_hz: float | None = None, grid: Grid | None = None) -> pd.DataFrame:
    return features.keeper_features(load_match(match), sample_hz, grid)
