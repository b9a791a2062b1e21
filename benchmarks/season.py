"""The whole pipeline on a simulated season, then one more week, then ten times the rows.

`python -m benchmarks.season [MATCHES [MINUTES]]`. It needs about 20 GB of temporary disk.
"""

import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.timing import in_new_process, print_table

MATCHES_PER_WEEK = 3
FRAME_RATE_HZ = 10
EVERY_WEEK = "--weeks=2000-W01..2100-W01"


def ghost_run(data: Path, warehouse: Path, *options: str) -> None:
    from ghost_platform.cli import main

    main(["run", str(data), "--warehouse", str(warehouse), *options], standalone_mode=False)


def gigabytes(folder: Path) -> float:
    return sum(path.stat().st_size for path in folder.rglob("*")) / 1e9


def main(matches: int = 81, minutes: int = 92) -> None:
    from ghost_platform.goalkeeper.rows.tables import FEATURES
    from ghost_platform.simulation.soccer import write_season
    from ghost_platform.storage.warehouse import Warehouse

    def stage(name: str, *options: str) -> list:
        seconds, peak_gb = in_new_process(ghost_run, data, warehouse, *options)
        parts = Warehouse(warehouse).headers(FEATURES).values()
        return [name, len(parts), f"{sum(p.rows for p in parts):,}", seconds, peak_gb, gigabytes(warehouse)]

    def stages() -> Iterator[list]:
        yield stage("ingestion to features", EVERY_WEEK)
        yield stage("validation, fits, registry, grades and report")
        yield stage("the same again, with nothing new")
        for match in later.iterdir():
            match.rename(data / match.name)
        yield stage("one new week, to the report")
        yield stage("features again, from every frame", EVERY_WEEK, f"--sample-hz={FRAME_RATE_HZ}")
        yield stage("validation, fits, registry, grades and report")

    with tempfile.TemporaryDirectory() as scratch:
        data, later, warehouse = (Path(scratch, name) for name in ("data", "later", "warehouse"))
        season = {"matches_per_week": MATCHES_PER_WEEK, "teams": 18, "minutes": minutes, "hz": FRAME_RATE_HZ}
        later.mkdir()
        for match in write_season(data, weeks=matches // MATCHES_PER_WEEK + 1, **season)[-MATCHES_PER_WEEK:]:
            match.rename(later / match.name)
        print(f"Simulated: {minutes} minutes a match, at {FRAME_RATE_HZ} Hz.\n")
        print_table(["stage", "matches", "feature rows", "seconds", "peak GB", "warehouse GB"], stages())


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
