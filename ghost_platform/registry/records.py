"""What a sport hands to the registry, and what it gets back. Nothing here imports MLflow."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import pandas as pd

if TYPE_CHECKING:
    from matplotlib.figure import Figure

CHAMPION, CHALLENGER = "champion", "challenger"
# Given the champion's artifact folder and some weeks, its scores there, shaped like `Evidence.scores`.
ChampionScorer = Callable[[Path, list[Any]], pd.DataFrame]


@dataclass(frozen=True)
class RunRecord:
    """One MLflow run. `weekly` has a row for each week, in order, and each column is logged as a curve."""

    name: str
    params: Mapping[str, Any] = field(default_factory=dict)
    metrics: Mapping[str, float] = field(default_factory=dict)
    weekly: pd.DataFrame | None = None
    tables: Mapping[str, pd.DataFrame] = field(default_factory=dict)
    figures: Mapping[str, "Figure | bytes"] = field(default_factory=dict)
    card: str = ""
    tags: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Serving:
    """How a model answers requests.

    `loader` is "module:function". The function takes the artifact folder and returns
    `answer(rows, **params) -> DataFrame`, which raises InputError for a bad request. `outputs` gives each
    column's array dimensions: 0 for a number. Arrays may be left out of an answer.
    """

    loader: str
    inputs: Sequence[str]
    outputs: Mapping[str, int]
    params: Mapping[str, bool | float | str] = field(default_factory=dict)


@dataclass(frozen=True)
class Evidence:
    """What promotion is decided on.

    `scores` holds out-of-fold means: week, block, rows, log_loss, cover_90. A block, such as a game, is the
    unit whose scatter measures noise. A baseline's gap is its log loss minus the model's, on the same rows.
    `support` names where the density lives, if that can vary: log losses on two supports do not compare.
    """

    scores: pd.DataFrame
    baseline_gaps: Mapping[str, float]
    training_weeks: Sequence[Any]
    simulated: bool
    support: str = ""


@dataclass(frozen=True)
class Candidate:
    """A saved model to register under `name`. `key` changes whenever its data, code or settings do."""

    name: str
    key: str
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


@dataclass(frozen=True)
class Decision:
    promoted: bool
    summary: str
    gates: tuple[Gate, ...]

    @property
    def warnings(self) -> list[str]:
        """The gates that were missed, whether or not the version was promoted."""
        return [gate.detail for gate in self.gates if not gate.passed]

    def to_json(self) -> str:
        return json.dumps(asdict(self), indent=1)

    @classmethod
    def from_json(cls, text: str) -> Self:
        stored = json.loads(text)
        return cls(stored["promoted"], stored["summary"], tuple(Gate(**gate) for gate in stored["gates"]))


@dataclass(frozen=True)
class Version:
    """One registered version. `replaced` is the champion that it took over from, if it ever did."""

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

    @property
    def uri(self) -> str:
        return f"models:/{self.name}/{self.number}"


@dataclass(frozen=True)
class Publication:
    name: str
    version: int
    run_url: str
    decision: Decision
