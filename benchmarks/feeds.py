"""Scores on real feeds that a model never learned, and what adapting to half a match gains.

Reads the matches of `benchmarks.bundle`, kloppy's StatsBomb 360 match, and StatsBomb's shots from the folder
GHOST_SHOTS, if that is set. No model borrows a width, so none knows anything of the feed that scores it.
"""

import os
import tempfile
from pathlib import Path

import pandas as pd

from benchmarks.bundle import copy_from_kloppy, gather
from benchmarks.timing import print_table
from ghost_platform import GhostGkModel, GhostGkSettings, keeper_features
from ghost_platform.goalkeeper.validation.scoring import score_model
from ghost_platform.providers.discovery import require_matches

SCORES = ["error_m", "log_loss", "cover_50", "cover_90"]


def usable_rows(folder: Path, sample_hz: float | None = None) -> pd.DataFrame:
    rows = (keeper_features(source.load(), sample_hz) for source in require_matches(folder))
    return pd.concat((each[each["excluded"].isna()] for each in rows), ignore_index=True)


def line(name: str, model: GhostGkModel, rows: pd.DataFrame) -> list:
    return [name, len(rows), *score_model(model, rows)[SCORES].mean()]


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        data = gather(Path(scratch, "data"))
        training = usable_rows(data, 1)
        left_out = {name: usable_rows(data / name) for name in ("dfl", "skillcorner")}
        never = {"StatsBomb 360": usable_rows(copy_from_kloppy(Path(scratch, "360"), "statsbomb_3788741_*"))}
    if shots := os.environ.get("GHOST_SHOTS"):
        never["StatsBomb shots"] = usable_rows(Path(shots)).query("is_shot == 1")

    table = [line(name, GhostGkModel.from_variant(), rows) for name, rows in never.items()]
    for name, rows in left_out.items():
        others = training[~training["feed"].isin(rows["feed"])]
        model = GhostGkModel(GhostGkSettings(borrow_width=False)).fit(others)
        table.append(line(name, model, rows))
        if name == "skillcorner":
            first, second = (rows[rows["period_id"] == period] for period in (1, 2))
            table.append(line("its second half", model, second))
            table.append(line("the same, adapted on the first", model.adapt(first, quiet=True), second))
    print_table(["feed", "rows", *SCORES], table)


if __name__ == "__main__":
    main()
