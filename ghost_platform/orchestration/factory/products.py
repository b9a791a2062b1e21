"""Steps that follow from other tables: more tables, and pages. Each is keyed on what it reads."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import dagster as dg
import pandas as pd

from ghost_platform.orchestration.factory.pipeline import Result, Site, Step, Task
from ghost_platform.storage.code import code_version
from ghost_platform.storage.keys import digest
from ghost_platform.storage.tables import Notes, Table
from ghost_platform.storage.warehouse import WHOLE


@dataclass(kw_only=True)
class Product(Step):
    """Something that is made again when what it reads, its code or its settings change.

    Attributes:
        reads: The tables that it is made from. A recipe's `scores_table` stands for its fit set.
        modules: Those that make it, which give its code version.
        settings: Those that it depends on, besides what it reads.
    """

    reads: Sequence[Table]
    modules: Sequence[str]
    settings: Callable[[Any], object] = lambda _: None

    def __post_init__(self) -> None:
        self.after, self.code = [table.name for table in self.reads], code_version(*self.modules)

    def key(self, site: Site) -> str:
        read = [[header.key for header in site.warehouse.headers(table).values()] for table in self.reads]
        return digest(read, self.code, self.settings(site.settings))


@dataclass(kw_only=True)
class Tables(Product):
    """Tables that are built together: whole, or one task for each of their `parts`."""

    assets: Sequence[Table]
    build: Callable[[Site, str], Sequence[pd.DataFrame]]
    parts: Callable[[Site], Iterable[str]] = lambda _: [WHOLE]
    describe: Callable[[Site], Mapping[str, Any]] = lambda _: {}

    def plan(self, site: Site) -> list[Task]:
        key = self.key(site)
        return [Task(key, part) for part in self.parts(site) if not self._has(site, part, key)]

    def work(self, site: Site, task: Task) -> None:
        # The key is taken again under the lock: another run may have moved on since the plan.
        with site.warehouse.lock(f"{self.assets[0].name} {task.part}"):
            if not self._has(site, task.part, key := self.key(site)) and task.part in self.parts(site):
                made = zip(self.assets, self.build(site, task.part), strict=True)
                site.warehouse.publish_together(
                    task.part, key, [(table, rows, Notes()) for table, rows in made]
                )

    def finish(self, site: Site, done: list[Task]) -> Result:
        for task in self.plan(site):
            self.work(site, task)
        for table in self.assets:
            site.warehouse.keep_only(table, self.parts(site))
        return Result(self.key(site), self.describe(site))

    def is_current(self, site: Site) -> bool:
        return not self.plan(site) and set(site.warehouse.headers(self.assets[0])) <= set(self.parts(site))

    def _has(self, site: Site, part: str, key: str) -> bool:
        return all(site.warehouse.is_current(table, part, key) for table in self.assets)


@dataclass(kw_only=True)
class Page(Product):
    """A file in the warehouse's reports."""

    name: str
    description: str
    file: str
    write: Callable[[Site, Path], object]

    def __post_init__(self) -> None:
        super().__post_init__()
        self.assets = [(self.name, self.description)]

    def finish(self, site: Site, done: list[Task]) -> Result:
        path = site.warehouse.reports / self.file
        with site.warehouse.lock(self.name):
            if not site.warehouse.is_built(path, key := self.key(site)):
                with site.warehouse.building(path, key) as draft:
                    self.write(site, draft)
        return Result(key, {"page": dg.MetadataValue.path(path)})

    def is_current(self, site: Site) -> bool:
        return site.warehouse.is_built(site.warehouse.reports / self.file, self.key(site))
