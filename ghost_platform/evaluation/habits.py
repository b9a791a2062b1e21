"""Tells a player's habit from his league, his matches, his days and noise.

    value = league + match + player + day + noise

A match's part is shared by all who play in it, and a day is one player in one match. A league may sit
anywhere, so a habit is always a difference from the league's other players. The other parts are normal, and
their sizes are uncertain too: each has a log-normal prior, and habits are averaged over sizes that fit.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np
import pandas as pd

from ghost_platform.parallel import one_blas_thread

Components = Mapping[str, float]
"""The standard deviation of `noise` and of each part; `<part>_doubt` is the standard error of its log."""

PARTS = ("player", "match", "day")
COLUMNS = ("observed", "league", "habit", "low", "high", "sd", "match_sd", "matches", "matches_needed")

# With nothing supplied, a part is thought to be a fifth of the values' spread, within a factor of five.
_VAGUE_SHARE, _VAGUE_DOUBT = 0.2, 1.0
# Sizes that were measured on other data may be off by a factor of two here, however well they were measured.
_LEAST_BORROWED_DOUBT = 0.4
_BORROWED_NOISE_ROWS = 10
_TINY = 1e-9


@dataclass(frozen=True)
class Habits:
    """`players` has a row for each player; `components` can be stored as JSON and supplied to a later fit.

    Columns of `players`:
        observed: His plain mean.
        league: The part of it that his league shares.
        habit, low, high, sd: His own part, shrunk, with its interval and standard error.
        match_sd: How far one more match like his is likely to fall from his habit.
        matches, matches_needed: How many he has, and how many more would settle it: the interval would
            then be clear of zero, or the habit known to half a standard deviation between players.
    """

    players: pd.DataFrame
    components: dict[str, float]


@one_blas_thread()
def fit_habits(
    rows: pd.DataFrame,
    value: str,
    *,
    player: str = "player_id",
    match: str = "game_id",
    league: str | None = None,
    weight: str | None = None,
    prior: Components | None = None,
    level: float = 0.9,
    matches_ahead: float = np.inf,
    drift: float = 0.0,
) -> Habits:
    """Each player's habit in `value`. Rows that lack a value, a player or a match are ignored.

    Args:
        rows: Observations with independent noise, such as shots. Average a time series into blocks first.
        league: The column that tells leagues or feeds apart; by default there is one.
        weight: A row's share in its match's mean.
        prior: Components from other data. They decide what these rows cannot, as with a single match.
        matches_ahead: The interval is for his mean over so many further matches; by default, for the habit.
        drift: How far a habit may move by then, in standard deviations between players. It never moves
            more than his days are seen to differ.
    """
    days = _Days.of(rows, value, player, match, league, weight)
    if days is None:
        return Habits(pd.DataFrame(columns=COLUMNS, dtype=float).rename_axis(player), dict(prior or {}))
    noise, centre, doubt = _prior(days, prior)
    model = _Model(days, noise)
    best, covariance = _laplace(
        lambda logs: model.deviance(np.exp(logs)) / 2 + np.sum(((logs - centre) / doubt) ** 2) / 2, centre
    )
    # Six points with the mean and covariance of the sizes' logs stand for all the sizes that fit.
    steps = np.linalg.cholesky(len(PARTS) * covariance).T
    sizes = np.exp(best + np.vstack([steps, -steps]))
    means, variances = np.array([model.effects(size) for size in sizes]).swapaxes(0, 1)
    effects, variance = means.mean(axis=0), variances.mean(axis=0) + means.var(axis=0)

    count, z = len(days.players), NormalDist().inv_cdf((1 + level) / 2)
    habit, variance, matches = effects[:count], variance[:count], np.bincount(days.player)
    between, of_match, of_day = (sizes**2).mean(axis=0)
    one_more = of_match + of_day + noise**2 * matches / np.bincount(days.player, days.rows)
    ahead = one_more / matches_ahead + min(drift**2 * between, of_day)
    margin = z * np.sqrt(variance + ahead)
    settled = np.maximum(habit**2 / z**2 - ahead, between / (2 * z) ** 2)
    weights = np.bincount(days.player, days.weight)
    # However large the difference, one match cannot show that it was not just that day.
    is_single = matches == 1
    low, high = np.where(
        is_single,
        [np.minimum(habit - margin, 0), np.maximum(habit + margin, 0)],
        [habit - margin, habit + margin],
    )
    needed = np.ceil(one_more * (1 / settled - 1 / variance)).clip(is_single)
    players = pd.DataFrame(
        {
            "observed": np.bincount(days.player, days.weight * days.mean) / weights,
            "league": np.bincount(days.player, days.weight * effects[count + days.league]) / weights,
            "habit": habit,
            "low": low,
            "high": high,
            "sd": np.sqrt(variance),
            "match_sd": np.sqrt(one_more),
            "matches": matches,
            "matches_needed": np.where((low > 0) | (high < 0), 0, needed).astype(int),
        },
        days.players.rename(player),
    )
    components = {"noise": noise}
    for part, log, error in zip(PARTS, best, np.sqrt(covariance.diagonal()), strict=True):
        components |= {part: np.exp(log), f"{part}_doubt": error}
    return Habits(players, {name: float(f"{size:.4g}") for name, size in components.items()})


@dataclass(frozen=True)
class _Days:
    """Arrays with one entry for each player in each match. `player`, `match` and `league` are codes."""

    players: pd.Index
    player: np.ndarray
    match: np.ndarray
    league: np.ndarray
    mean: np.ndarray
    weight: np.ndarray
    rows: np.ndarray  # How many equal rows would give as steady a mean.
    scatter: np.ndarray  # The rows' weighted variance about that mean.

    @classmethod
    def of(
        cls, table: pd.DataFrame, value: str, player: str, match: str, league: str | None, weight: str | None
    ) -> _Days | None:
        values = table[value].to_numpy(float, na_value=np.nan)
        weights = table[weight].to_numpy(float) if weight else np.ones(len(table))
        player_codes, players = pd.factorize(table[player], sort=True)
        match_codes = pd.factorize(table[match], sort=True)[0]
        leagues = pd.factorize(table[league], use_na_sentinel=False)[0] if league else 0 * match_codes
        kept = np.isfinite(values) & (weights > 0) & (player_codes >= 0) & (match_codes >= 0)
        if not kept.any():
            return None
        values, weights = values[kept], weights[kept]
        keys = match_codes[kept] * len(players) + player_codes[kept]
        _, first, day = np.unique(keys, return_index=True, return_inverse=True)
        (seen, player_codes), (_, match_codes), (_, leagues) = (
            np.unique(codes[kept][first], return_inverse=True)
            for codes in (player_codes, match_codes, leagues)
        )
        total = np.bincount(day, weights)
        mean = np.bincount(day, weights * values) / total
        rows = total**2 / np.bincount(day, weights**2)
        scatter = np.bincount(day, weights * (values - mean[day]) ** 2) / total
        return cls(players[seen], player_codes, match_codes, leagues, mean, total, rows, scatter)

    @property
    def centred(self) -> np.ndarray:
        return self.mean - (np.bincount(self.league, self.mean) / np.bincount(self.league))[self.league]


def _prior(days: _Days, supplied: Components | None) -> tuple[float, np.ndarray, np.ndarray]:
    """The noise of one row; then the mean and standard deviation of the log of each part's size."""
    squares, freedom = days.rows @ days.scatter, np.sum(days.rows - 1)
    if supplied:
        squares += _BORROWED_NOISE_ROWS * supplied["noise"] ** 2
        freedom += _BORROWED_NOISE_ROWS
        sizes = np.array([supplied[part] for part in PARTS])
        doubt = np.hypot([supplied[f"{part}_doubt"] for part in PARTS], _LEAST_BORROWED_DOUBT)
    else:
        spread = np.sqrt(np.mean(days.scatter + days.centred**2))
        sizes, doubt = np.full(len(PARTS), _VAGUE_SHARE * spread), np.full(len(PARTS), _VAGUE_DOUBT)
    return float(np.sqrt(squares / max(freedom, _TINY))), np.log(np.maximum(sizes, _TINY)), doubt


class _Model:
    """The mixed model's equations. Matches are solved one by one, which leaves the players and leagues."""

    def __init__(self, days: _Days, noise: float) -> None:
        self.days, self.centred = days, days.centred
        # The floor keeps the equations solvable when made-up data has no noise at all.
        self.noise = noise**2 / days.rows + 1e-6 * np.mean(self.centred**2)
        self.players = len(days.players)
        self.size = self.players + days.league.max() + 1
        self.columns = np.column_stack([days.player, self.players + days.league])
        # Days are in order of match, so each day's companions are one run of them.
        sizes = np.bincount(days.match)
        companions, first = sizes[days.match], (sizes.cumsum() - sizes)[days.match]
        self.left = np.repeat(np.arange(len(companions)), companions)
        self.right = np.arange(len(self.left)) + (first + companions - companions.cumsum())[self.left]
        self.cells = (self.columns[self.left, :, None] * self.size + self.columns[self.right, None]).ravel()

    def deviance(self, sizes: np.ndarray) -> float:
        """-2 log of the restricted likelihood, but for a constant."""
        from scipy.linalg import solve_triangular

        factor, totals, rest = self._equations(sizes)
        explained = solve_triangular(factor, totals, lower=True, check_finite=False)
        return rest - explained @ explained + 2 * np.log(factor.diagonal()).sum()

    def effects(self, sizes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The mean and the variance of each player's part, and then of each league's."""
        from scipy.linalg.lapack import dtrtri

        factor, totals, _ = self._equations(sizes)
        inverse = dtrtri(factor, lower=True)[0]
        means = inverse.T @ (inverse @ totals)
        means[self.players :] += np.bincount(self.days.league, self.days.mean) / np.bincount(self.days.league)
        return means, (inverse**2).sum(axis=0)

    def _equations(self, sizes: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
        """The Cholesky factor of the normal equations, their right side, and the deviance's other terms."""
        (between, of_match, of_day), match = sizes**2, self.days.match
        precision = 1 / (of_day + self.noise)
        shared = np.bincount(match, precision) + 1 / of_match
        links = precision[self.left] * ((self.left == self.right) - (precision / shared[match])[self.right])
        matrix = np.bincount(self.cells, np.repeat(links, 4), self.size**2).reshape(self.size, self.size)
        matrix[np.diag_indices(self.players)] += 1 / between
        weighted = np.bincount(self.left, links * self.centred[self.right])
        totals = np.bincount(self.columns.ravel(), np.repeat(weighted, 2))
        logs = np.log(shared * of_match).sum() - np.log(precision).sum() + self.players * np.log(between)
        return np.linalg.cholesky(matrix), totals, weighted @ self.centred + logs


def _laplace(cost: Callable[[np.ndarray], float], start: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where a negative log density is least, and the covariance of the normal with its curvature there."""
    from scipy.optimize import minimize

    bounds = np.column_stack([start - 5, start + 5])
    best = minimize(cost, start, method="L-BFGS-B", bounds=bounds, options={"ftol": 1e-8, "eps": 1e-5}).x
    # A long step sees past a flat spot at the very bottom.
    step, least = 0.3, cost(best)
    axes = step * np.eye(len(best))

    def bend(direction: np.ndarray) -> float:
        return (cost(best + direction) + cost(best - direction) - 2 * least) / step**2

    curvature = np.diag([bend(axis) for axis in axes])
    for i, j in zip(*np.triu_indices(len(best), 1), strict=True):
        curvature[i, j] = curvature[j, i] = (bend(axes[i] + axes[j]) - curvature[i, i] - curvature[j, j]) / 2
    values, vectors = np.linalg.eigh(curvature)
    return best, vectors / np.maximum(values, 1 / _VAGUE_DOUBT**2) @ vectors.T
