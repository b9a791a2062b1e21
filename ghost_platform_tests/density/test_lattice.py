import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ghost_platform.density.lattice import NODES, LatticeForest

SIDE = len(NODES)
KERNEL_REACH = 1.5 * np.gradient(NODES)


def test_a_rows_histogram_is_the_leaf_size_weights_summed_by_node():
    random = np.random.default_rng(0)
    X = random.normal(size=(3000, 4)).astype("float32")
    residuals = random.normal(size=(3000, 2)) + np.outer(X[:, 0] > 0, [2, 0])
    forest = LatticeForest.fit(
        X, residuals, n_trees=8, min_samples_leaf=50, n_basis=5, kernel_gaps=1.7, seed=0
    )

    leaves = forest.trees.apply(X)
    shares_leaf = leaves[:20, None] == leaves
    weights = (shares_leaf / shares_leaf.sum(axis=1, keepdims=True)).mean(axis=2)
    tents = np.array([np.interp(residuals, NODES, node) for node in np.eye(SIDE)])
    expected = np.einsum("qn,in,jn->qij", weights, tents[..., 0], tents[..., 1])
    np.testing.assert_allclose(forest.predict(X[:20]), expected, atol=1e-3)

    means = forest.predict(X).sum(axis=2) @ NODES
    assert means[X[:, 0] > 0.5].mean() - means[X[:, 0] < -0.5].mean() > 1


@given(st.floats(2, 18), st.floats(2, 14), st.floats(0.5, 6), st.floats(0.5, 6))
def test_cells_hold_the_integral_of_the_kernels(x, y, scale_x, scale_y):
    weights = np.random.default_rng(1).dirichlet(np.ones(SIDE**2)).reshape(1, SIDE, SIDE).astype("float32")
    cells = np.empty((1, 20, 16), "float32")
    LatticeForest(None, None, NODES, KERNEL_REACH, 1e-5).spread(
        weights, np.array([[x, y]]), np.array([[scale_x, scale_y]], "float32"), cells
    )

    def masses(centre, scale, count):
        points, reach = (np.arange(count * 400) + 0.5) / 400, scale * KERNEL_REACH[:, None]
        offsets = (points - centre - scale * NODES[:, None]) / reach
        return (np.maximum(1 - offsets**2, 0) ** 2 / reach).reshape(SIDE, count, 400).mean(axis=2)

    expected = masses(x, scale_x, 20).T @ weights[0] @ masses(y, scale_y, 16)
    assert cells[0] == pytest.approx(expected / expected.sum(), abs=2e-5)
