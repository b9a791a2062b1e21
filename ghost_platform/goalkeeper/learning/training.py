"""Chooses the rows to learn from, and fits the point and its scatter with no match seeing itself."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numba import njit

from ghost_platform.density.formulas import Inputs
from ghost_platform.errors import InputError
from ghost_platform.goalkeeper.densities import Grid
from ghost_platform.goalkeeper.learning.degrading import degraded
from ghost_platform.goalkeeper.learning.inputs import (
    GOAL_CENTRE,
    MIRROR_POINT,
    feature_matrix,
)
from ghost_platform.goalkeeper.learning.point import PointModel, fit_points
from ghost_platform.goalkeeper.learning.scatter import (
    OWN_WIDTH,
    ScaleModel,
    ScatterModel,
    fit_width,
    with_points,
)
from ghost_platform.goalkeeper.rows.formation import PLAYER_COLUMNS
from ghost_platform.goalkeeper.rows.samples import is_usable
from ghost_platform.goalkeeper.settings import GhostGkSettings
from ghost_platform.parallel import map_slices

FEWEST_ROWS = 50
# So that even `full` fits in a few GB. Its networks take too few steps to use more.
MOST_ROWS = 1_000_000
CROSS_FITS = 3
MOST_CROSS_FIT_EXAMPLES = 100_000
# Enough to give each leaf of the forest over a thousand.
MOST_SCATTER_EXAMPLES = 400_000
# Each row gives itself, its mirror image and a poorer copy. Past this many, the extra examples are thinned.
MOST_EXTRA_EXAMPLES = 200_000
BATCH_ROWS = 4096
MOST_FEEDS_LEFT_OUT = 4


def choose_rows(rows: pd.DataFrame, settings: GhostGkSettings) -> np.ndarray:
    """The positions of the usable rows. Under a cap, keepers take turns, and so do each keeper's matches."""
    if missing := {"game_id", "player_id", "gk_x", "gk_y", "excluded"} - set(rows.columns):
        raise InputError(f"The rows lack {', '.join(sorted(missing))}. Fit on the rows of `keeper_features`.")
    usable = np.flatnonzero(is_usable(rows, Grid(settings.grid_depth_m)))
    if len(usable) < FEWEST_ROWS:
        reasons = ", ".join(
            f"{n:,} {reason}" for reason, n in rows["excluded"].astype("str").value_counts().items()
        )
        raise InputError(
            f"A ghost needs at least {FEWEST_ROWS} usable rows, and there are {len(usable)} "
            f"(excluded: {reasons or 'none'})."
        )
    if len(usable) <= (most := min(settings.max_rows or MOST_ROWS, MOST_ROWS)):
        return usable
    order = np.random.default_rng(settings.seed).permutation(usable)
    players, games = (pd.factorize(rows[name], use_na_sentinel=False)[0] for name in ("player_id", "game_id"))
    for takers in (pd.factorize(players * len(rows) + games)[0], players):
        order = _in_turns(order, takers)
    # One frame in hundreds is a shot, and shots are what a keeper is judged by: they may fill half the cap.
    is_shot = feature_matrix(rows, ["is_shot"])[order, 0] == 1
    is_first = is_shot & (is_shot.cumsum() <= most // 2)
    order = np.append(order[is_first], order[~is_first])
    return np.sort(order[: max(most, FEWEST_ROWS)])


@njit(nogil=True, cache=True)
def _in_turns(order: np.ndarray, takers: np.ndarray) -> np.ndarray:
    """The rows again: every taker's first, then every taker's second, and so on."""
    taken, turns = np.zeros(takers.max() + 1, np.int64), np.empty(len(order), np.int64)
    for place, row in enumerate(order):
        turns[place] = taken[takers[row]]
        taken[takers[row]] += 1
    sizes, again = np.bincount(turns), np.empty_like(order)
    free = sizes.cumsum() - sizes
    for place, row in enumerate(order):
        again[free[turns[place]]] = row
        free[turns[place]] += 1
    return again


def describe_rows(rows: pd.DataFrame) -> dict[str, Any]:
    """What a model's metadata says of the rows that it learned from."""

    def distinct(column: str) -> list:
        return sorted(set(rows[column].dropna().unique().tolist())) if column in rows else []

    return {
        "training_matches": [str(game) for game in distinct("game_id")],
        "training_weeks": distinct("match_week"),
        "training_rows": len(rows),
        "providers": distinct("provider"),
        "feeds": learned_feeds(rows["feed"]) if "feed" in rows else [],
        "competitions": distinct("competition"),
        "simulated": any(distinct("simulated")),
    }


def learned_feeds(feeds: pd.Series) -> list[str]:
    """Those with enough rows to show how they scatter."""
    counts = feeds.value_counts()
    return sorted(counts.index[counts >= min(FEWEST_ROWS, counts.max())])


def feeds_to_leave_out(feeds: pd.Series) -> list[str]:
    """The largest feeds whose absence still leaves a model like the whole one."""
    counts = feeds.value_counts()
    is_fit = (counts >= FEWEST_ROWS) & (counts <= min(2 / 3 * len(feeds), len(feeds) - FEWEST_ROWS))
    return sorted(counts.index[is_fit][:MOST_FEEDS_LEFT_OUT])


def fit_ghost(
    rows: pd.DataFrame, chosen: np.ndarray, recipe: Inputs, settings: GhostGkSettings
) -> tuple[PointModel, ScatterModel, np.ndarray]:
    """Both models, and the cross-fitted root mean square error in x and y of the rows as they are.

    With several feeds, each has its own width, and a new one gets what they needed when left out.
    """
    inputs, targets, source, is_poorer = _examples(rows, chosen, recipe, np.random.default_rng(settings.seed))
    games, feeds = rows["game_id"].iloc[chosen], rows.reindex(columns=["feed"])["feed"].iloc[chosen]
    source, is_poorer = source[:MOST_SCATTER_EXAMPLES], is_poorer[:MOST_SCATTER_EXAMPLES]
    fold = cross_fit_folds(games, CROSS_FITS)[source]
    folds = [fold == held_out for held_out in range(fold.max() + 1)]
    of_feeds = [(feeds == feed).to_numpy()[source] for feed in feeds_to_leave_out(feeds)]
    others = [np.flatnonzero(~held_out)[:MOST_CROSS_FIT_EXAMPLES] for held_out in (*folds, *of_feeds)]
    point, *stand_ins = fit_points(inputs, targets, others, settings)
    inputs, targets = inputs[: len(source)], targets[: len(source)]

    def predict(model: PointModel, chosen_examples: np.ndarray) -> np.ndarray:
        own = np.flatnonzero(chosen_examples)
        parts = map_slices(
            lambda part: model.predict(inputs[own[part]], recipe.signs), len(own), 256, BATCH_ROWS
        )
        return np.vstack(parts)

    points = np.empty_like(targets)
    for model, held_out in zip(stand_ins, folds, strict=False):
        points[held_out] = predict(model, held_out)
    known, residuals = with_points(inputs, points), targets - points
    scatter = ScatterModel.fit(known, residuals, games.nunique(), settings)

    trials = []
    for model, of_feed, rest in zip(stand_ins[len(folds) :], of_feeds, others[len(folds) :], strict=True):
        guesses = predict(model, sound := of_feed & ~is_poorer)
        scale = ScaleModel.fit(known[rest], residuals[rest], settings)
        scales = scale.predict(with_points(inputs[sound], guesses))
        trials.append((targets[sound] - guesses, scales, np.full(len(guesses), 1 / len(guesses))))
    if trials:
        width = fit_width(*map(np.concatenate, zip(*trials, strict=True)))
        scatter = replace(scatter, new_widths=np.array([OWN_WIDTH, width]))
    if len(learned := learned_feeds(feeds)) > 1:
        # Two feeds can look alike and scatter differently, and the smaller would get the larger's scales.
        scales = scatter.scale.predict(known)
        sound_examples = ((feeds == feed).to_numpy()[source] & ~is_poorer for feed in learned)
        widths = [fit_width(residuals[own], scales[own]) * OWN_WIDTH[0] for own in sound_examples]
        scatter = replace(scatter, own_widths=np.array(widths))
    return point, scatter, np.sqrt(np.square(residuals[~is_poorer]).mean(axis=0))


def _examples(
    rows: pd.DataFrame, chosen: np.ndarray, recipe: Inputs, random: np.random.Generator
) -> tuple[np.ndarray, ...]:
    """Shuffled inputs and targets, each example's index in `chosen`, and whether it is a poorer one."""
    n_rows = len(chosen)
    twins, poorer = (np.sort(random.permutation(n_rows)[: MOST_EXTRA_EXAMPLES // 2]) for _ in range(2))
    is_mirrored = random.random(n_rows) < 0.5
    source = np.concatenate([np.arange(n_rows), twins, poorer])
    is_mirrored = np.concatenate([is_mirrored, ~is_mirrored[twins], random.random(len(poorer)) < 0.5])
    is_poorer = np.arange(len(source)) >= n_rows + len(twins)

    place = random.permutation(len(source))
    inputs = np.empty((len(source), len(recipe.signs)), np.float32)
    feature_matrix(rows[:0], [*recipe.features, *PLAYER_COLUMNS])  # Names all that are missing at once.
    # Column by column, since a matrix of them would be one more copy of the table.
    of_features = [feature_matrix(rows, [name])[:, 0] for name in recipe.features]
    of_players = [feature_matrix(rows, [name])[:, 0] for name in PLAYER_COLUMNS]
    seed = random.integers(2**32)

    def fill(part: slice) -> None:
        lacking, picked = is_poorer[part], chosen[source[part]]
        poor = picked[lacking]
        features = np.array([column.take(picked) for column in of_features]).T
        players = np.array([column.take(poor) for column in of_players]).T
        own = np.random.default_rng([seed, part.start])
        features[lacking] = degraded(features[lacking], players, own)
        batch = recipe(features)
        inputs[place[part]] = np.multiply(batch, recipe.signs, out=batch, where=is_mirrored[part, None])

    map_slices(fill, len(source), 2 * BATCH_ROWS, 2 * BATCH_ROWS)
    targets = feature_matrix(rows, ("gk_x", "gk_y"))[chosen[source]] - GOAL_CENTRE
    targets[is_mirrored] *= MIRROR_POINT
    order = place.argsort()
    return inputs, targets[order], source[order], is_poorer[order]


def cross_fit_folds(games: pd.Series, count: int) -> np.ndarray:
    """Whole matches take turns; a single match is cut into stretches of time."""
    game, names = pd.factorize(games, sort=True, use_na_sentinel=False)
    return game % count if len(names) > 1 else np.arange(len(game)) * count // len(game)
