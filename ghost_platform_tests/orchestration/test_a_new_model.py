"""A model that is described here, and nowhere else, gets the whole pipeline."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from ghost_platform.goalkeeper.rows.tables import FEATURES
from ghost_platform.orchestration.goalkeeper.pipeline import GOALKEEPER
from ghost_platform.registry.store import Registry
from ghost_platform.training.recipe import Recipe
from ghost_platform.training.scoring import LOG_LOSS, Scoring
from ghost_platform.training.serving import Serving
from ghost_platform_tests.orchestration.seasons import launch, query, tick


class Line:
    """The keeper's depth as a polynomial in the ball's, with normal scatter."""

    def __init__(self, metadata):
        self.metadata = metadata

    @classmethod
    def fit(cls, rows, degree):
        terms = np.polyfit(rows.ball_x.astype(float), rows.gk_x.astype(float), degree)
        return cls({"terms": list(terms), "sd": float(np.std(rows.gk_x - np.polyval(terms, rows.ball_x)))})

    def save(self, folder, card=None):
        folder.mkdir()
        (folder / "line.json").write_text(json.dumps(self.metadata))


class Toy(Recipe):
    name, rows, variants = "toy", FEATURES, {"only": "toy-depth"}
    scoring = Scoring({"line": "a line", "flat": "no features"}, {"log_loss": LOG_LOSS})

    def usable(self, model, rows):
        return rows.excluded.isna().to_numpy()

    def fit(self, rows, settings, variant):
        return Line.fit(rows[rows.excluded.isna()], 1)

    def load(self, folder):
        return Line(json.loads((folder / "line.json").read_text()))

    def score(self, model, rows):
        miss, sd = rows.gk_x - np.polyval(model.metadata["terms"], rows.ball_x), model.metadata["sd"]
        return pd.DataFrame(
            {"log_loss": (miss.astype(float) / sd) ** 2 / 2 + np.log(sd * np.sqrt(2 * np.pi))}
        )

    def baselines(self, model, training, rows):
        return {"flat": self.score(Line.fit(training, 0), rows)}

    def serving(self, model):
        return Serving("builtins:str", ["ball_x"], {"gk_x": 0})


@pytest.mark.slow
def test_a_toy_is_scheduled_validated_registered_and_promoted(copied):
    warehouse, with_toy = (
        copied.warehouse,
        {"pipelines": [replace(GOALKEEPER, models=[*GOALKEEPER.models, Toy()])]},
    )
    assert launch(warehouse, "goalkeeper_training").success
    assert tick(warehouse, "goalkeeper_retraining").skip_message

    assert tick(warehouse, "goalkeeper_retraining", **with_toy).run_requests
    assert launch(warehouse, "goalkeeper_training", **with_toy).success

    ranked = "select method from toy_cv_summary where breakdown = 'overall' order by log_loss"
    assert query(warehouse, ranked) == [("line",), ("flat",)]
    champion = Registry(warehouse / "mlflow").champion("toy-depth")
    assert [(gate.name, gate.passed) for gate in champion.decision.gates] == [
        ("baselines", True),
        ("served", True),
    ]
    assert tick(warehouse, "goalkeeper_retraining", **with_toy).skip_message
