"""What a pipeline is made of: a source of weekly rows, the models that learn them, and the steps after."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar

from pydantic import BaseModel, Field

from ghost_platform.errors import GhostError
from ghost_platform.registry.store import Registry
from ghost_platform.storage.tables import Table
from ghost_platform.storage.warehouse import Warehouse
from ghost_platform.training.recipe import Recipe

GONE = "kept_without_files"
"""In `Intake.shown`, what stays in the warehouse although its files are gone."""


class DataFolder(BaseModel):
    """Where the files are."""

    data_dir: str = Field(default="", description="The folder of the provider's files.")


class Intake(ABC):
    """One look at a data folder and at what the warehouse has from it.

    Attributes:
        weeks: The parts, such as matches, that each week has or should have.
        problems: What is wrong with files that belong to no known week.
        shown: Metadata on the folder.
    """

    weeks: Mapping[str, Sequence[str]]
    problems: Sequence[str] = ()
    shown: Mapping[str, Any]
    is_behind: bool = False
    """Whether stored data is still to be rebuilt for today's code or settings."""

    @abstractmethod
    def inputs(self, week: str) -> object:
        """Anything that JSON can hold, and that changes with what the week is made from."""

    @abstractmethod
    def build(self, week: str) -> Iterable[GhostError]:
        """Do what is left of a week, and give the errors that it went on after."""

    def share_out[Done](self, work: Callable[[str], Done], weeks: Sequence[str]) -> list[Done]:
        """Call `work`, which calls `build`, for each week, in whatever way best fills the cores."""
        return list(map(work, weeks))

    def describe(self, week: str) -> Mapping[str, Any]:
        """Metadata for the first table, besides its counts."""
        return {}


@dataclass(frozen=True)
class Stage:
    """Weekly tables that one piece of code makes together. The first has the checks."""

    tables: Sequence[Table]
    code: str


class Source(ABC):
    """A folder's files to weekly tables. Each stage reads the one before it."""

    folder: ClassVar[type[DataFolder]] = DataFolder
    stages: Sequence[Stage]

    @abstractmethod
    def listing(self, warehouse: Warehouse, folder: Any) -> str:
        """A key that changes while files are being copied in."""

    @abstractmethod
    def look(self, site: Site, folder: Any) -> Intake:
        """With no `folder`, at the warehouse alone."""


@dataclass(frozen=True)
class Task:
    """A piece of a step's work, which any worker can do."""

    key: str
    part: str


@dataclass(frozen=True)
class Result:
    """A step's data version, the metadata of its first asset, and what failed each of its warnings."""

    version: str
    shown: Mapping[str, Any] = field(default_factory=dict)
    warnings: Mapping[str, Sequence[str]] = field(default_factory=dict)


class Step(ABC):
    """Assets of the whole season that are made together.

    Attributes:
        assets: Each is a table, or a name and a description.
        after: The assets that it reads.
        warnings: The first asset's checks, by name, with their descriptions.
    """

    assets: Sequence[Table | tuple[str, str]]
    after: Sequence[str]
    code: str
    group = "reports"
    warnings: Mapping[str, str] = {}

    def plan(self, site: Site) -> list[Task]:
        """The tasks that are left."""
        return []

    def work(self, site: Site, task: Task) -> None:
        raise NotImplementedError

    @abstractmethod
    def finish(self, site: Site, done: list[Task]) -> Result: ...

    @abstractmethod
    def is_current(self, site: Site) -> bool:
        """Whether a run would leave it as it is, if the steps before it are current too."""


@dataclass(frozen=True)
class Pipeline:
    """`names` overrides what `named` gives."""

    name: str
    settings: type[BaseModel]
    source: Source
    models: Sequence[Recipe]
    steps: Sequence[Step] = ()
    names: Mapping[str, str] = field(default_factory=dict)

    def named(self, role: str) -> str:
        """The name of a job (`files`, `weeks`, `training`, `season`), a resource (`settings`, `source`), the
        `folder` asset, the `week` partitions, the `arrival` sensor or the `retraining` schedule."""
        return self.names.get(role, f"{self.name}_{role}")


@dataclass(frozen=True)
class Site:
    """A pipeline in a warehouse. Settings are read from the warehouse, so every run has the latest."""

    pipeline: Pipeline
    warehouse: Warehouse

    @property
    def settings(self) -> Any:
        return self.warehouse.recall(self.pipeline.named("settings"), self.pipeline.settings)

    @property
    def folder(self) -> Any:
        """The one that the sensor watches."""
        return self.warehouse.recall(self.pipeline.named("source"), self.pipeline.source.folder)

    @property
    def registry(self) -> Registry:
        return Registry.of(self.warehouse)

    def remember(self, changes: Mapping[str, Any], asked_at: float | None = None) -> None:
        self.warehouse.remember(self.pipeline.named("settings"), self.pipeline.settings, changes, asked_at)

    def watch(self, folder: DataFolder) -> None:
        self.warehouse.remember(self.pipeline.named("source"), type(folder), folder.model_dump())
