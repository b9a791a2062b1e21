"""RFCDE beside the reference `rfcde` package, on simulated rows shaped like the NFL's catches."""

from collections.abc import Iterator

import click
import numpy as np
import rfcde
from scipy.sparse import csr_array

from benchmarks.timing import print_table, seconds
from ghost_platform.density import RFCDE
from ghost_platform.density.smoothing import cde_losses
from ghost_platform.parallel import thread_count

N_BASIS, LEAF_SIZE = 15, 5
TEST_ROWS = 5000
# The reference draws a 2D density in seconds, so it is timed on a few rows and scored from its weights.
REFERENCE_DENSITIES = {1: 60, 2: 4}
GRIDS = {1: [np.arange(-10.0, 100.0)], 2: [np.arange(-60.0, 61.0), np.arange(-28.0, 29.0)]}
# The reference is given the best of these multiples of our bandwidth, judged on the test rows themselves.
BANDWIDTH_FACTORS = (0.7, 1.0, 1.4, 2.0)


def simulate(n_rows: int, n_axes: int) -> tuple[np.ndarray, np.ndarray]:
    """Skewed yards from 20 features, or a position with two modes from 10."""
    random = np.random.default_rng(n_axes)
    X = random.normal(size=(n_rows, 20 // n_axes))
    if n_axes == 1:
        return X, random.gamma(1.5, np.exp(1 + 0.5 * X[:, 0] + 0.2 * X[:, 1] * X[:, 2])) + X[:, 3]
    side = np.where(random.logistic(size=n_rows) < X[:, 2], 3, -3)
    noise = random.normal(size=(n_rows, 2)) * np.exp(0.5 + 0.3 * X[:, [3]])
    return X, np.column_stack([5 * X[:, 0], 3 * X[:, 1] + side]) + noise


def row_losses(weights: np.ndarray, train: np.ndarray, test: np.ndarray, bandwidth: np.ndarray) -> np.ndarray:
    """Each test row's CDE loss, from either forest's dense weights."""
    shares = csr_array(weights / weights.sum(axis=1, keepdims=True))
    return cde_losses(shares, train, bandwidth, test)


def compare(n_axes: int, n_rows: int, n_trees: int, reference_trees: int) -> Iterator[list]:
    X, y = simulate(n_rows + TEST_ROWS, n_axes)
    y = y.reshape(len(X), n_axes)
    X_train, X_test, y_train, y_test = X[:n_rows], X[n_rows:], y[:n_rows], y[n_rows:]
    tried, axes = int(np.sqrt(X.shape[1])), GRIDS[n_axes]
    grid = axes if n_axes == 2 else axes[0]
    ours = RFCDE(2, max_features=tried, min_samples_leaf=LEAF_SIZE, n_basis=N_BASIS, random_state=0)
    ours.fit(X_train, y_train).predict_density(X_test[:1], grid)

    reference = rfcde.RFCDE(reference_trees, tried, LEAF_SIZE, n_basis=N_BASIS)
    theirs = seconds(lambda: reference.train(X_train, y_train)) * n_trees / reference_trees
    mine = seconds(lambda: ours.set_params(n_trees=n_trees).fit(X_train, y_train), repeats=2)
    scaled = f" (reference scaled from {reference_trees})" if reference_trees < n_trees else ""
    yield [f"{n_axes}D fit, {n_trees} trees{scaled}, s", mine, theirs, f"{theirs / mine:,.0f}x"]

    points = np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1).reshape(-1, n_axes)
    width = ours.bandwidth_ if n_axes == 2 else ours.bandwidth_.item()
    few = X_test[: REFERENCE_DENSITIES[n_axes]]
    theirs = len(few) / seconds(lambda: reference.predict(few, points, width))
    mine = TEST_ROWS / seconds(lambda: ours.predict_density(X_test, grid), repeats=3)
    fewer = f" (reference with {reference_trees} trees)" if scaled else ""
    yield [
        f"{n_axes}D densities on {len(points):,} points{fewer}, per s",
        mine,
        theirs,
        f"{mine / theirs:,.0f}x",
    ]

    ours.set_params(n_trees=reference_trees).fit(X_train, y_train)
    our_losses = row_losses(ours.weights(X_test), y_train, y_test, ours.bandwidth_)
    weights = np.array([reference.weights(row) for row in X_test])
    tuned = (row_losses(weights, y_train, y_test, factor * ours.bandwidth_) for factor in BANDWIDTH_FACTORS)
    their_losses = min(tuned, key=np.mean)
    gap = our_losses - their_losses
    yield [
        f"{n_axes}D held-out CDE loss, {reference_trees} trees each (lower is better)",
        f"{our_losses.mean():.5f}",
        f"{their_losses.mean():.5f}",
        f"{gap.mean():+.5f} +- {gap.std() / np.sqrt(len(gap)):.5f}",
    ]


@click.command()
@click.option("--rows", default=10_000, show_default=True)
@click.option("--trees", default=500, show_default=True)
@click.option("--reference-trees-2d", default=100, show_default=True, help="Its fit time is scaled up.")
def main(rows: int, trees: int, reference_trees_2d: int) -> None:
    print(f"RFCDE on {rows:,} simulated rows. Ours uses {thread_count()} threads; the reference has one.\n")
    results = [*compare(1, rows, trees, trees), *compare(2, rows, trees, min(trees, reference_trees_2d))]
    print_table(["work", "ours", "rfcde", "ratio or difference"], results)


if __name__ == "__main__":
    main()
