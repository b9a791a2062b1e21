"""What a sport hands to the registry, and what it gets back. Nothing here imports MLflow."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Self

import pandas as pd

from ghost_platform.training.serving import Serving

CHAMPION, CHALLENGER = "champion", "challenger"
# Given a model's artifact folder and some weeks, its scores there, shaped like `Evidence.scores`.
Scorer = Callable[[Path, list[str]], pd.DataFrame]


@dataclass(frozen=True)
class RunRecord:
    """One MLflow run. `weekly` has a row for each week, in order, and each column is logged as a curve."""

    name: str
    params: Mapping[str, Any] = field(default_factory=dict)
    metrics: Mapping[str, float] = field(default_factory=dict)
    weekly: pd.DataFrame | None = None
    tables: Mapping[str, pd.DataFrame] = field(default_factory=dict)
    figures: Mapping[str, bytes] = field(default_factory=dict)
    card: str = ""
    tags: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Evidence:
    """What promotion is decided on.

    `scores` holds out-of-fold means: week, block, rows, log_loss and, for a density, cover_90. A block,
    such as a game, is the unit whose scatter measures noise. A baseline's gap is its log loss minus the
    model's, on the same rows. `support` is that of `Recipe.support`.
    """

    scores: pd.DataFrame
    baseline_gaps: Mapping[str, float]
    training_weeks: Sequence[Any]
    simulated: bool
    support: str = ""


@dataclass(frozen=True)
class Candidate:
    """A saved model to register under `name`.

    `key` changes whenever its data, code or settings do, and `fit` only when the model itself does.
    """

    name: str
    key: str
    fit: str
    folder: Path
    serving: Serving
    run: RunRecord
    evidence: Evidence
    experiment: str


@dataclass(frozen=True)
class Gate:
    name: str
    passed: bool
    detail: str
    figures: dict[str, float] = field(default_factory=dict)

    def __str__(self) -> str:
        return f"{'Passed' if self.passed else 'MISSED'} {self.name}: {self.detail}"


@dataclass(frozen=True)
class Decision:
    """`best` is an earlier champion that this one did not beat, and that later ones must still match."""

    promoted: bool
    summary: str
    gates: tuple[Gate, ...]
    best: int | None = None

    @property
    def warnings(self) -> list[str]:
        """The gates that were missed, whether or not the version was promoted."""
        return [gate.detail for gate in self.gates if not gate.passed]

    def to_json(self) -> str:
        return json.dumps(asdict(self), indent=1)

    @classmethod
    def from_json(cls, text: str) -> Self:
        stored = json.loads(text)
        return cls(**stored | {"gates": tuple(Gate(**gate) for gate in stored["gates"])})


@dataclass(frozen=True)
class Version:
    """One registered version. `replaced` is, for the champion, the one that a rollback returns to."""

    name: str
    number: int
    aliases: tuple[str, ...]
    key: str
    run_id: str
    source: str
    created: pd.Timestamp
    training_weeks: tuple[str, ...]
    simulated: bool
    decision: Decision | None
    replaced: int | None
    support: str = ""
    fit: str = ""

    @property
    def uri(self) -> str:
        return f"models:/{self.name}/{self.number}"


@dataclass(frozen=True)
class Publication:
    name: str
    version: int
    run_url: str
    decision: Decision
