"""The goalkeeper's pipeline: its rows, its models and what is made with them."""

from collections.abc import Mapping

import pandas as pd

from ghost_platform.goalkeeper.densities import Grid
from ghost_platform.goalkeeper.pipeline_settings import KeeperSettings
from ghost_platform.goalkeeper.recipe import GHOST
from ghost_platform.goalkeeper.rows.features import add_features
from ghost_platform.goalkeeper.rows.samples import keeper_samples
from ghost_platform.goalkeeper.rows.tables import FEATURES, SAMPLES
from ghost_platform.goalkeeper.shots.recipe import GOAL
from ghost_platform.goalkeeper.shots.rows import shot_rows
from ghost_platform.goalkeeper.shots.tables import SHOT_FEATURES
from ghost_platform.orchestration.factory.pipeline import Pipeline
from ghost_platform.orchestration.goalkeeper import grades, page, shots
from ghost_platform.orchestration.soccer.source import Derived, Matches
from ghost_platform.tracking.match import Match


def _samples(match: Match, settings: KeeperSettings, _: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    return keeper_samples(match, settings.sample_hz, Grid(settings.grid_depth_m))


def _features(match: Match, _: KeeperSettings, made: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    return add_features(match, made[SAMPLES.name]).assign(
        provider=match.info.provider, simulated=match.info.simulated
    )


def _shots(match: Match, _: KeeperSettings, made: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    return shot_rows(match, made[FEATURES.name])


MATCHES = Matches(
    Derived(SAMPLES, _samples, [keeper_samples.__module__], ["sample_hz", "grid_depth_m"]),
    Derived(FEATURES, _features, [add_features.__module__, "ghost_platform.goalkeeper.rows.tables"]),
    Derived(SHOT_FEATURES, _shots, [shot_rows.__module__]),
)
GOALKEEPER = Pipeline(
    "goalkeeper",
    KeeperSettings,
    MATCHES,
    models=[GHOST, GOAL],
    steps=[shots.VALUING, grades.GRADING, grades.SUMMARISING, page.SEASON_PAGE],
    names={
        "settings": "keeper",
        "source": "matches",
        "folder": "match_files",
        "week": "match_week",
        "arrival": "match_arrival",
    },
)
