import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ghost_platform.evaluation.scores import REGION_PERCENTS, densest_cells, density_levels, score_densities


@given(
    seed=st.integers(0, 10_000),
    shape=st.sampled_from([(1,), (7,), (111,), (60, 64)]),
    sharpness=st.sampled_from([0.1, 1, 8, 200]),
    distinct=st.sampled_from([3, 10**9]),
)
def test_scores_equal_their_definitions_by_sorting(seed, shape, sharpness, distinct):
    random = np.random.default_rng(seed)
    raw = random.integers(1, distinct, (5, np.prod(shape)))
    raw = (raw / raw.max(axis=1, keepdims=True)) ** sharpness
    grids = (raw / raw.sum(axis=1, keepdims=True)).astype("float32")
    cells = random.integers(0, grids.shape[1], 5)

    scores = score_densities(grids.reshape(5, *shape), cells, 0.25)

    for grid, cell, row in zip(grids.astype(float), cells, scores.to_dict("records"), strict=True):
        mixed = 0.999 * grid + 0.001 / len(grid)
        level = mixed[grid > grid[cell]].sum() + mixed[cell] / 2
        assert row["log_loss"] == pytest.approx(-np.log(mixed[cell] * 4))
        assert row["cde_loss"] == pytest.approx(4 * (mixed @ mixed - 2 * mixed[cell]))
        assert row["level"] == pytest.approx(level)
        assert grid[row["mode_cell"]] == grid.max()
        for percent in REGION_PERCENTS:
            mass = np.cumsum(sorted(mixed, reverse=True))
            fewest, most = np.searchsorted(mass, percent / 100 + np.array([-1e-9, 1e-9])) + 1
            assert fewest <= row[f"area_{percent}_m2"] * 4 <= most


def test_draws_from_the_density_itself_are_covered_as_stated():
    random = np.random.default_rng(0)
    grid = random.dirichlet(np.full(400, 0.5))
    cells = random.choice(400, 10_000, p=grid)
    grids = np.broadcast_to(grid, (len(cells), 400))

    scores = score_densities(grids, cells, 1, area_unit="yd")

    for percent in REGION_PERCENTS:
        assert scores[f"cover_{percent}"].mean() == pytest.approx(percent / 100, abs=0.015)
    assert "area_90_yd" in scores
    np.testing.assert_array_equal(density_levels(grids, cells), scores.level)


def test_no_rows_give_an_empty_table():
    assert score_densities(np.empty((0, 6, 4)), [], 1).empty


@pytest.mark.parametrize(
    ("grid", "cell"), [([0.5, 0.4], 0), ([1.5, -0.5], 0), ([np.nan, 1], 0), ([0.5, 0.5], 2), ([0.5, 0.5], -1)]
)
def test_what_is_not_a_density_or_not_a_cell_is_refused(grid, cell):
    with pytest.raises(ValueError, match="each"):
        score_densities(np.array([grid]), [cell], 1)


@pytest.mark.parametrize("sharpness", [0.1, 1, 8])
def test_a_region_is_the_fewest_cells_that_hold_its_level(sharpness):
    flat = np.exp(sharpness * np.random.default_rng(0).normal(size=(20, 300))).astype("float32")
    levels, shares = (0.5, 0.9, 0.999), flat / flat.sum(axis=1, keepdims=True, dtype=float)
    for level, inside in zip(levels, densest_cells(flat, levels), strict=True):
        held, least = (shares * inside).sum(axis=1), np.where(inside, shares, 1).min(axis=1)
        assert (held >= level - 1e-6).all() and (held - least < level + 1e-6).all()
        assert (np.where(inside, 0, shares).max(axis=1) < least).all()
