"""The Big Data Bowl's files to each week's plays, catches and positions."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import pandas as pd

from ghost_platform.errors import GhostError
from ghost_platform.nfl.catches import extract_catches
from ghost_platform.nfl.tables import CATCHES, PLAYS, POSITIONS, CatchNotes
from ghost_platform.nfl.upgrade import name_weeks_by_season
from ghost_platform.orchestration.factory.pipeline import GONE, DataFolder, Intake, Site, Source, Stage
from ghost_platform.parallel import map_overlapping
from ghost_platform.providers.big_data_bowl.editions import find_weeks
from ghost_platform.providers.big_data_bowl.moments import read_week
from ghost_platform.storage.code import code_version
from ghost_platform.storage.keys import content_key, digest, listing_key
from ghost_platform.storage.tables import Notes, WeekNotes
from ghost_platform.storage.warehouse import Warehouse

STAGE = Stage([CATCHES, PLAYS, POSITIONS], code_version(extract_catches.__module__))


class Catches(Source):
    stages = (STAGE,)

    def listing(self, warehouse: Warehouse, folder: DataFolder) -> str:
        return listing_key(
            {file for week in find_weeks(Path(folder.data_dir)).values() for file in week.files}
        )

    def look(self, site: Site, folder: DataFolder | None) -> Intake:
        name_weeks_by_season(site.warehouse)
        return CatchIntake(site.warehouse, Path(folder.data_dir).expanduser() if folder else None)


class CatchIntake(Intake):
    def __init__(self, warehouse: Warehouse, folder: Path | None) -> None:
        self.warehouse, self.files = warehouse, find_weeks(folder) if folder else {}
        self.weeks = {week: [week] for week in [*self.files, *warehouse.headers(CATCHES)]}
        for files in self.files.values() if warehouse.simulated is not None else ():
            warehouse.admit(files.marker is not None)
        seasons = tuple(str(files.season) for files in self.files.values())
        gone = ", ".join(week for week in self.weeks if week not in self.files and week.startswith(seasons))
        self.shown = {"folder": str(folder), "weeks": len(self.files)} | ({GONE: gone} if gone else {})

    def inputs(self, week: str) -> object:
        return listing_key(self.files[week].files if week in self.files else [])

    def build(self, week: str) -> Iterator[GhostError]:
        try:
            with self.warehouse.lock(f"{CATCHES.name} {week}"):
                self._ingest(week)
        except GhostError as error:
            yield error

    def share_out[Done](self, work: Callable[[str], Done], weeks: Sequence[str]) -> list[Done]:
        return map_overlapping(work, weeks)

    def _ingest(self, week: str) -> None:
        warehouse, header = self.warehouse, self.warehouse.header(CATCHES, week)
        if week not in self.files:
            return
        source = digest(content_key(self.files[week].files), STAGE.code)
        if (
            header
            and header.notes.source == source
            and all(warehouse.is_current(t, week, header.key) for t in STAGE.tables)
        ):
            return
        tracked = read_week(self.files[week])
        warehouse.admit(tracked.simulated)
        made = extract_catches(tracked)
        # From the rows and not the files: a change to one week's plays alters every week's files.
        key = digest([pd.util.hash_pandas_object(rows, index=False).tolist() for rows in made])
        drafts = [
            (POSITIONS, made.positions, Notes()),
            (PLAYS, made.plays, WeekNotes(excluded=made.plays["excluded"].value_counts().to_dict())),
            (CATCHES, made.catches, CatchNotes(source=source, content=key)),
        ]
        warehouse.publish_together(week, key, drafts)
