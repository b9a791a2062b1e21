"""The whole pipeline on a simulated season of the model card's size, and ingestion per match as it grows.

`python -m benchmarks.season [MATCHES [MINUTES]]`. It needs several GB of temporary disk.
"""

import shutil
import sys
import tempfile
from pathlib import Path

from benchmarks.timing import in_new_process, print_table

MATCHES_PER_WEEK = 3
FEW_MATCHES = 8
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

    with tempfile.TemporaryDirectory() as scratch:
        data, few, warehouse = (Path(scratch) / name for name in ("data", "few", "warehouse"))
        weeks = matches // MATCHES_PER_WEEK
        season = {"matches_per_week": MATCHES_PER_WEEK, "teams": 18, "minutes": minutes, "hz": FRAME_RATE_HZ}
        folders = write_season(data, weeks=weeks, **season)
        for folder in folders[:FEW_MATCHES]:
            shutil.copytree(folder, few / folder.name)

        small = Path(scratch) / "small"
        in_new_process(ghost_run, few, Path(scratch) / "warm-up", "--weeks=2024-W32")  # Compiles the kernels.
        stages = {
            "ingestion to features, few matches": (few, small, EVERY_WEEK),
            "ingestion to features": (data, warehouse, EVERY_WEEK),
            "validation, fits, registry, grades and report": (data, warehouse),
            "a second run, with nothing new": (data, warehouse),
        }
        rows = []
        for stage, arguments in stages.items():
            count = len(list(arguments[0].iterdir()))
            seconds, peak_gb = in_new_process(ghost_run, *arguments)
            rows.append([stage, count, seconds, seconds / count, peak_gb, gigabytes(arguments[1])])
        whole = rows[1][2] + rows[2][2]
        rows.append(
            ["whole pipeline", len(folders), whole, whole / len(folders), max(rows[1][4], rows[2][4]), ""]
        )
        features = sum(header.rows for header in Warehouse(warehouse).headers(FEATURES).values())

    print(f"\nSimulated: {weeks} weeks, {minutes} minutes a match, {FRAME_RATE_HZ} Hz, {features:,} rows.\n")
    print_table(["stage", "matches", "seconds", "seconds a match", "peak GB", "warehouse GB"], rows)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
