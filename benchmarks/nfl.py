"""A simulated season of the paper's size, from 17 tracking files to the page: time, memory, and accuracy.

`python -m benchmarks.nfl [SEASONS]`. Of several seasons only the tagged frames are written, to spare the disk.
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.timing import in_new_process, print_table
from ghost_platform.nfl import tables
from ghost_platform.nfl.recipe import FORESTS
from ghost_platform.nfl.settings import NflSettings
from ghost_platform.nfl.valuation import value_catches
from ghost_platform.simulation.nfl.season import TRUTH_FILE, write_season
from ghost_platform.simulation.nfl.settings import NflSeasonSettings
from ghost_platform.storage.warehouse import Warehouse
from ghost_platform.training.fit_set import FitSet


def run(folder: Path, root: Path) -> None:
    from ghost_platform.cli import main

    main(["nfl", "run", str(folder), "--warehouse", str(root)], standalone_mode=False)


def valuation_seconds(warehouse: Warehouse) -> float:
    """Of every week again, with its fold's forests already loaded."""
    fit_set, seconds = FitSet.latest(warehouse, FORESTS), 0.0
    for week in fit_set.facts.weeks:
        models = [fit_set.fold_model(f"{name}-{int(week[-2:])}") for name in ("nfl-yac", "nfl-ghost")]
        start = time.perf_counter()
        value_catches(fit_set.rows([week]), *models, NflSettings())
        seconds += time.perf_counter() - start
    return seconds


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder, root = Path(sys.argv[1] if sys.argv[1:] else f"{scratch}/season"), Path(scratch, "warehouse")
        if not (folder / TRUTH_FILE).exists():
            write_season(folder, NflSeasonSettings())
        whole, peak_gb = in_new_process(run, folder, root)
        again, _ = in_new_process(run, folder, root)
        warehouse = Warehouse(root)
        valuation = valuation_seconds(warehouse)
        cells = warehouse.read(tables.PLAY_SURFACES)["cell_epv"].map(len)
        players = warehouse.read(tables.PLAYERS).set_index("defender_id")
        room = np.log(pd.read_csv(folder / TRUTH_FILE, index_col="nflId")["room"])
        print_table(
            ["simulated season, default settings", "value"],
            [
                ["tracking files (GB)", sum(path.stat().st_size for path in folder.glob("week*.csv")) / 1e9],
                ["catches", len(cells)],
                ["ghost rows (millions)", cells.sum() * NflSettings().draws / 1e6],
                ["valuation, fits excluded (s)", valuation],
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
    main()
