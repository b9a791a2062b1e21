"""The goal model: the chance that a shot scores, with the keeper at any place."""

from dataclasses import asdict
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ghost_platform.density.descent import Loss
from ghost_platform.density.formulas import Inputs
from ghost_platform.density.network import Network, logistic
from ghost_platform.errors import GhostError, InputError
from ghost_platform.goalkeeper.learning.inputs import feature_matrix
from ghost_platform.goalkeeper.learning.training import describe_rows
from ghost_platform.goalkeeper.shots.inputs import OPTIONAL_GROUPS, keeper_inputs, scene_inputs
from ghost_platform.parallel import map_slices, map_threads, one_blas_thread
from ghost_platform.storage.artifact import load_artifact, save_artifact
from ghost_platform.tracking.columns import as_table

NAME, KIND = "ghost-gk-goal", "goal"
# With fewer, what the model learns of the keeper is mostly chance.
FEWEST_SHOTS, FEWEST_GOALS = 1000, 60
# Deeper networks did worse on real shots. With one layer, the scene is worked out once for all his places.
HIDDEN_UNITS, NETWORKS = 16, 4
BLANKED_SHARE = 0.25
# Wide enough never to clip an input of the keeper's, which would put a kink in the chance.
INPUT_LIMIT = 15.0
BATCH_PLACES = 4096


def shortage(shots: pd.DataFrame, is_fold: bool = False) -> str:
    """Why these shots are too few to learn from, if they are."""
    goals, share = shots.loc[shots["excluded"].isna(), "is_goal"], 0.4 if is_fold else 1
    if len(goals) >= share * FEWEST_SHOTS and goals.sum() >= share * FEWEST_GOALS:
        return ""
    return (
        f"A goal model needs {FEWEST_SHOTS:,} shots with the keeper in view and {FEWEST_GOALS} goals; "
        f"there are {len(goals):,} and {goals.sum()}."
    )


class GoalModel:
    """The chance of a goal, given a shot's scene and the keeper's place. Rows come from `shot_features`.

    With `sees_keeper=False` it is the baseline that knows only the scene.
    """

    def __init__(self, seed: int = 0, sees_keeper: bool = True) -> None:
        self.seed = seed
        self.scene, self.keeper = scene_inputs(), keeper_inputs()
        if not sees_keeper:
            self.keeper = Inputs(self.keeper.features, {}, {})
        self.metadata: dict[str, Any] = {}
        self.source = "not saved"
        self._network: Network | None = None

    @property
    def features(self) -> list[str]:
        """The columns that `predict` reads."""
        return list(dict.fromkeys([*self.scene.features, *self.keeper.features]))

    def fit(self, shots: pd.DataFrame, is_fold: bool = False) -> Self:
        """Learn from the shots whose `excluded` is null. A fold of a validation may have fewer."""
        shots = as_table(shots, "rows")
        if missing := {"game_id", "is_goal", "excluded"} - set(shots.columns):
            raise InputError(f"The rows lack {', '.join(sorted(missing))}. Fit on those of `shot_features`.")
        if lack := shortage(shots, is_fold):
            raise InputError(lack)
        shots = shots[shots["excluded"].isna()]
        goals = shots["is_goal"].to_numpy(np.float32)[:, None]
        usual = np.log(goals.sum() / (len(goals) + 1 - goals.sum()))
        places = self.keeper(feature_matrix(shots, self.keeper.features))
        scenes = feature_matrix(shots, self.scene.features)

        random, poorer = np.random.default_rng(self.seed), scenes.copy()
        for names in OPTIONAL_GROUPS:
            lacking = np.flatnonzero(random.random(len(poorer)) < BLANKED_SHARE)
            poorer[lacking[:, None], [self.scene.features.index(name) for name in names]] = np.nan
        # Each shot is learned as it is and mirrored, and one of the two may lack what other feeds lack.
        signs = np.append(self.scene.signs, self.keeper.signs)
        is_turned = random.random((len(goals), 1)) < 0.5
        examples = np.vstack(
            [
                np.hstack([self.scene(example), places]) * np.where(turned, signs, 1)
                for example, turned in ((scenes, is_turned), (poorer, ~is_turned))
            ]
        )

        def fit(member: int) -> Network:
            # Fewer shots bear less detail. The rates were chosen on 500 to 28,000 real shots.
            size = min(len(goals) / 28_000, 4)
            return Network.fit(
                examples,
                np.vstack([goals, goals]),
                Loss.CHANCE,
                [HIDDEN_UNITS],
                steps=round(3000 * size**0.35),
                seed=NETWORKS * self.seed + member,
                weight_decay=600 * size**-0.6,
                input_limit=INPUT_LIMIT,
                start=usual,
            )

        with one_blas_thread():
            self._network = Network.mean_of(map_threads(fit, range(NETWORKS)))
        self.source = "not saved"
        self.metadata = {
            "settings": {"seed": self.seed},
            "feature_names": self.features,
            "inputs": {name: asdict(getattr(self, name)) for name in ("scene", "keeper")},
            **describe_rows(shots),
            "training_goals": int(goals.sum()),
            "scores": {},
        }
        return self

    def predict(self, rows: pd.DataFrame) -> np.ndarray:
        """(n,) the chance of a goal with the keeper at each row's `gk_x`, `gk_y`."""
        rows = as_table(rows, "rows")
        return self.chance(rows, np.arange(len(rows)), *feature_matrix(rows, ("gk_x", "gk_y")).T)

    def chance(self, rows: pd.DataFrame, row: ArrayLike, x: ArrayLike, y: ArrayLike) -> np.ndarray:
        """For each `i`, the chance in scene `rows.iloc[row[i]]` with a keeper at `x[i]`, `y[i]`.

        It is the mean, in log-odds, of the scene and its mirror image, and NaN without the ball or the place.
        """
        rows = as_table(rows, "rows")
        network, (row, x, y) = self._fitted(), np.broadcast_arrays(np.atleast_1d(row), x, y)
        scenes = self.scene(feature_matrix(rows, self.scene.features))
        ball, chances = feature_matrix(rows, ("ball_x", "ball_y")), np.empty(len(row))

        def predict(part: slice) -> None:
            given = np.array([*ball[row[part]].T, x[part], y[part]], np.float32).T
            places = self.keeper(given)
            seen, mirrored = (
                network.finish(shared[row[part]], places * signs)[:, 0]
                for shared, signs in zip(begun, (1, self.keeper.signs), strict=True)
            )
            chances[part] = np.where(np.isnan(given).any(axis=1), np.nan, logistic((seen + mirrored) / 2))

        with one_blas_thread():
            begun = network.begin(scenes), network.begin(scenes * self.scene.signs)
            map_slices(predict, len(row), BATCH_PLACES, BATCH_PLACES)
        return chances

    def save(self, folder: str | PathLike, card: str | None = None) -> None:
        """Write the artifact folder, with `card` as its README."""
        save_artifact(Path(folder), KIND, {"network": self._fitted().to_arrays()}, self.metadata, card)

    @classmethod
    def load(cls, folder: str | PathLike) -> Self:
        """Read an artifact folder. A missing, altered, unlisted or newer file is an ArtifactError."""
        parts, metadata = load_artifact(Path(folder), KIND)
        model = cls(metadata["settings"]["seed"])
        model.scene, model.keeper = (Inputs(**metadata["inputs"][name]) for name in ("scene", "keeper"))
        model.source = str(Path(folder).absolute())
        model.metadata, model._network = metadata, Network.from_arrays(parts["network"])
        return model

    def _fitted(self) -> Network:
        if self._network is None:
            raise GhostError("The goal model is not fitted: call `fit` or `load`.")
        return self._network
