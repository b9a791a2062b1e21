"""The models that release 0.1.0 stored predict what they predicted then."""

import tarfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from ghost_platform import GhostGkModel
from ghost_platform.density.formulas import Inputs
from ghost_platform.errors import ArtifactError
from ghost_platform.goalkeeper import serving as keeper_serving
from ghost_platform.goalkeeper.densities import Grid
from ghost_platform.goalkeeper.learning.inputs import MODEL_FEATURES
from ghost_platform.nfl import serving as nfl_serving
from ghost_platform.storage.artifact import load_artifact, save_artifact

KINDS = {"ghost-gk-default": "goalkeeper", "bundled": "goalkeeper", "nfl-yac": "nfl", "nfl-ghost": "nfl"}
A_LATER_RELEASE = {
    "goalkeeper.learning.inputs.MODEL_FEATURES": ("wind_speed", *MODEL_FEATURES),
    "goalkeeper.learning.inputs.CLOSENESS_RANGE_M": 9.0,
    "goalkeeper.learning.point.HIDDEN_UNITS": (5, 5),
    "goalkeeper.learning.point.NETWORK_ORIGIN_M": np.zeros(2),
    "goalkeeper.learning.point.NETWORK_UNIT_M": 1,
    "goalkeeper.learning.scatter.SCALE_LIMITS_M": (2.0, 3.0),
    "goalkeeper.learning.scatter.OWN_WIDTH": ((3, 3), (1, 1)),
    "density.network.INPUT_LIMIT": 1.0,
    "density.lattice.NODES": np.linspace(-5, 5, 11),
    "density.lattice.UNIFORM_SHARE": 0.1,
    "nfl.models.YAC_YARDS": np.arange(50.0),
    "nfl.models.GOAL_PADDING": 9,
    "nfl.models.FIELD_X": np.arange(50.0),
    "nfl.models.FIELD_Y": np.arange(5.0),
    "nfl.models.FLOOR": 0.1,
}


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    folder = tmp_path_factory.mktemp("released")
    for name in ("models", "bundled"):
        with tarfile.open(Path(__file__).parents[1] / f"released/format-1-{name}.tar.xz") as archive:
            archive.extractall(folder, filter="data")
    return folder / "models"


def assert_served_as_released(folder, name, released):
    is_keeper = KINDS[name] == "goalkeeper"
    rows = pd.read_parquet(released / ("keeper_rows.parquet" if is_keeper else "catches.parquet"))
    numbers = rows.select_dtypes("number").astype(float)
    answers = (keeper_serving if is_keeper else nfl_serving).load(folder)(numbers, density=True)
    with np.load(released / "predictions.npz") as then:
        points, grids = then[f"{name}.points"], then[f"{name}.probabilities"]
        np.testing.assert_allclose(answers.iloc[:, : points.shape[1]], points, atol=1e-4)
        np.testing.assert_allclose(answers["probabilities"].tolist()[: len(grids)], grids, atol=2e-5)
        if is_keeper:
            np.testing.assert_allclose(answers["ghost_gk_density_spread"], then[f"{name}.spread"], rtol=1e-3)


@pytest.mark.parametrize("name", KINDS)
def test_a_released_model_and_its_export_outlive_new_features_and_constants(
    released, name, tmp_path, monkeypatch
):
    assert_served_as_released(released / name, name, released)
    for constant, value in A_LATER_RELEASE.items():
        monkeypatch.setattr(f"ghost_platform.{constant}", value)
    monkeypatch.setattr(Grid.__init__, "__defaults__", (20.0, 1.0, 24.0, 44.0))
    assert "wind_speed" in GhostGkModel().features
    assert_served_as_released(released / name, name, released)

    save_artifact(tmp_path / name, KINDS[name], *load_artifact(released / name, KINDS[name]))
    assert_served_as_released(tmp_path / name, name, released)


def test_a_released_keeper_model_is_saved_again_whole(released, tmp_path):
    GhostGkModel.load(released / "bundled").save(tmp_path / "again")
    assert_served_as_released(tmp_path / "again", "bundled", released)


@pytest.mark.parametrize("formula", ["x.real", "print(x)", "x ** 2", "'text'"])
def test_a_stored_formula_is_arithmetic_and_nothing_else(formula):
    with pytest.raises(ArtifactError, match="cannot compute"):
        Inputs(["x"], {}, {formula: 1})(np.ones((1, 1)))
