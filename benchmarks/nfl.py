"""A simulated season of the paper's size, from 17 tracking files to the page: time, memory, and accuracy.

`python -m benchmarks.nfl [SEASONS]`. Of several seasons only the tagged frames are written.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.timing import in_new_process, print_table
from ghost_platform.nfl import tables
from ghost_platform.nfl.settings import NflSettings
from ghost_platform.simulation.nfl.season import TRUTH_FILE, write_season
from ghost_platform.simulation.nfl.settings import NflSeasonSettings
from ghost_platform.storage.warehouse import Warehouse


def run(folder: Path, root: Path) -> None:
    from ghost_platform.cli import main

    main(["nfl", "run", str(folder), "--warehouse", str(root)], standalone_mode=False)


def main(seasons: int = 1) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder, root = Path(scratch, "seasons"), Path(scratch, "warehouse")
        for year in range(2018, 2018 + seasons):
            write_season(folder / str(year), NflSeasonSettings(season=year, tagged_frames_only=seasons > 1))
        whole, peak_gb = in_new_process(run, folder, root)
        again, _ = in_new_process(run, folder, root)
        warehouse = Warehouse(root)
        cells = warehouse.read(tables.PLAY_SURFACES)["cell_epv"].map(len)
        players = warehouse.read(tables.PLAYERS).set_index("defender_id")
        room = np.log(pd.read_csv(folder / "2018" / TRUTH_FILE, index_col="nflId")["room"])
        print_table(
            ["simulated season, default settings", "value"],
            [
                [
                    "tracking files (GB)",
                    sum(path.stat().st_size for path in folder.glob("*/week*.csv")) / 1e9,
                ],
                ["catches", len(cells)],
                ["ghost rows (millions)", cells.sum() * NflSettings().draws / 1e6],
                ["whole run (s)", whole],
                ["whole run, peak memory (GB)", peak_gb],
                ["a second run, with nothing new (s)", again],
                ["correlation of adjusted δ with planted skill", room.corr(players["adjusted_delta"])],
                ["league mean of δ", warehouse.read(tables.PLAY_VALUES)["delta"].mean()],
            ],
        )
        shown = ["target", "features", "log_loss", "cde_loss", "cover_90", "mean_error_yd"]
        print_table(shown, warehouse.read(tables.FEATURE_COMPARISON)[shown].itertuples(index=False))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
