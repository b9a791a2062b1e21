"""Chooses the rows to learn from, and fits the point and its scatter with no match seeing itself."""

import numpy as np
import pandas as pd

from ghost_platform.density.formulas import Inputs
from ghost_platform.density.parallel import map_slices
from ghost_platform.errors import InputError
from ghost_platform.goalkeeper.densities import Grid
from ghost_platform.goalkeeper.learning.inputs import (
    GOAL_CENTRE,
    MIRROR_POINT,
    feature_matrix,
)
from ghost_platform.goalkeeper.learning.point import PointModel, fit_points
from ghost_platform.goalkeeper.learning.scatter import ScatterModel
from ghost_platform.goalkeeper.learning.views import poorer_view
from ghost_platform.goalkeeper.rows.formation import PLAYER_COLUMNS
from ghost_platform.goalkeeper.rows.samples import is_usable
from ghost_platform.goalkeeper.settings import GhostGkSettings

FEWEST_ROWS = 50
CROSS_FITS = 4
MOST_CROSS_FIT_VIEWS = 100_000
# Each row gives itself, its mirror image and a poorer view. Past this many, the extra views are thinned.
MOST_EXTRA_VIEWS = 200_000
BATCH_ROWS = 4096


def choose_rows(rows: pd.DataFrame, settings: GhostGkSettings) -> np.ndarray:
    """The positions of the usable rows. Under a cap, keepers take turns, and so do each keeper's matches."""
    if missing := {"game_id", "player_id", "gk_x", "gk_y", "excluded"} - set(rows.columns):
        raise InputError(f"The rows lack {', '.join(sorted(missing))}. Fit on the rows of `keeper_features`.")
    usable = np.flatnonzero(is_usable(rows, Grid(settings.grid_depth_m)))
    if len(usable) < FEWEST_ROWS:
        reasons = ", ".join(f"{n:,} {reason}" for reason, n in rows["excluded"].value_counts().items())
        raise InputError(
            f"A ghost needs at least {FEWEST_ROWS} usable rows, and there are {len(usable)} "
            f"(excluded: {reasons or 'none'})."
        )
    if not 0 < settings.max_rows < len(usable):
        return usable
    order = np.random.default_rng(settings.seed).permutation(usable)
    for turns in (["player_id", "game_id"], ["player_id"]):
        turn = rows[turns].iloc[order].groupby(turns, dropna=False).cumcount().to_numpy()
        order = order[np.argsort(turn, kind="stable")]
    return np.sort(order[: max(settings.max_rows, FEWEST_ROWS)])


def fit_ghost(
    rows: pd.DataFrame, chosen: np.ndarray, recipe: Inputs, settings: GhostGkSettings
) -> tuple[PointModel, ScatterModel, np.ndarray]:
    """Both models, and the cross-fitted root mean square error in x and y of the rows as they are."""
    inputs, targets, source, is_poorer = _views(rows, chosen, recipe, np.random.default_rng(settings.seed))
    fold = _cross_fit_folds(rows["game_id"].iloc[chosen])[source]
    others = [np.flatnonzero(fold != held_out)[:MOST_CROSS_FIT_VIEWS] for held_out in range(fold.max() + 1)]
    point, *cross_fits = fit_points(inputs, targets, [slice(None), *others], settings)

    points = np.empty_like(targets)

    def predict(part: slice) -> None:
        for held_out, model in enumerate(cross_fits):
            own = part.start + np.flatnonzero(fold[part] == held_out)
            points[own] = model.predict(inputs[own], recipe.signs)

    map_slices(predict, len(inputs), max_rows=BATCH_ROWS)
    error_m = np.sqrt(np.square(targets - points)[~is_poorer].mean(axis=0))
    return point, ScatterModel.fit(inputs, points, targets, settings), error_m


def _views(
    rows: pd.DataFrame, chosen: np.ndarray, recipe: Inputs, random: np.random.Generator
) -> tuple[np.ndarray, ...]:
    """Shuffled inputs and targets, each view's index in `chosen`, and whether it is a poorer one."""
    n_rows = len(chosen)
    twins, poorer = (random.permutation(n_rows)[: MOST_EXTRA_VIEWS // 2] for _ in range(2))
    is_mirrored = random.random(n_rows) < 0.5
    source = np.concatenate([np.arange(n_rows), twins, poorer])
    is_mirrored = np.concatenate([is_mirrored, ~is_mirrored[twins], random.random(len(poorer)) < 0.5])
    is_poorer = np.arange(len(source)) >= n_rows + len(twins)

    place = random.permutation(len(source))
    inputs = np.empty((len(source), len(recipe.signs)), np.float32)
    for start in range(0, len(source), 8 * BATCH_ROWS):
        part = slice(start, start + 8 * BATCH_ROWS)
        batch, degraded = rows.iloc[chosen[source[part]]], is_poorer[part]
        features = feature_matrix(batch, recipe.features).copy()
        features[degraded] = poorer_view(
            features[degraded], feature_matrix(batch[degraded], PLAYER_COLUMNS), random
        )
        inputs[place[part]] = recipe(features) * np.where(is_mirrored[part, None], recipe.signs, 1)
    targets = feature_matrix(rows, ("gk_x", "gk_y"))[chosen[source]] - GOAL_CENTRE
    targets[is_mirrored] *= MIRROR_POINT
    order = place.argsort()
    return inputs, targets[order], source[order], is_poorer[order]


def _cross_fit_folds(games: pd.Series) -> np.ndarray:
    """Whole matches take turns; a single match is cut into stretches of time."""
    game, names = pd.factorize(games, sort=True, use_na_sentinel=False)
    return game % CROSS_FITS if len(names) > 1 else np.arange(len(game)) * CROSS_FITS // len(game)
