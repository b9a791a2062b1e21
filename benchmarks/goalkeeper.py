"""The goalkeeper ghost beside silly-kicks on the same simulated rows, and its own times and sizes."""

import subprocess
import sys
import tempfile
import warnings
from pathlib import Path

import click
import pandas as pd

from benchmarks.accuracy import MATCHES
from benchmarks.timing import in_new_process, print_table, seconds
from ghost_platform import GhostGkModel, GhostGkSettings, Match, compute_ghost_gk, keeper_features, load_match
from ghost_platform.simulation.soccer import simulate_match, simulate_season, write_season
from ghost_platform.tracking.assembly import build_match

FULL_ROWS = 887_000
FIRST_PREDICTION = """
import sys
from ghost_platform import GhostGkModel, keeper_features, load_match
GhostGkModel.from_variant("bundled").predict_density(keeper_features(load_match(sys.argv[1])))
"""


def usable_rows(count: int) -> pd.DataFrame:
    parts: list[pd.DataFrame] = []
    for match in simulate_season(weeks=count // 50_000 + 1, matches_per_week=8, teams=16, hz=2):
        parts.append(keeper_features(match.to_match(), sample_hz=1).query("excluded.isna()"))
        if sum(map(len, parts)) >= count:
            break
    return pd.concat(parts, ignore_index=True).head(count)


def feature_rates(match: Match, hz: float) -> tuple[float, float]:
    """Keeper rows a second, ours and the peer's, from the same bare frames. Ours are validated too."""
    from silly_kicks.tracking import _ghost_gk as peer

    # The peer wants each team at one end throughout.
    home = match.ends.query("period_id == 1 and not defends_far_goal")["team_id"].item()
    frames, info = match.frames.copy(), match.info
    is_turned = frames["period_id"].isin(
        match.ends.query("team_id == @home and defends_far_goal")["period_id"]
    )
    for name, span in {"x": info.pitch_length, "y": info.pitch_width, "vx": 0, "vy": 0}.items():
        frames[name] = frames[name].mask(is_turned, span - frames[name])
    frames = frames.astype(dict.fromkeys(frames.select_dtypes("category"), object)).assign(
        frame_rate=hz,
        source_provider="sportec",
        speed=lambda table: (table["vx"] ** 2 + table["vy"] ** 2) ** 0.5,
    )

    def their_features(table: pd.DataFrame) -> None:
        peer.prepare_ghost_gk_training_data(table, home_team_id=home, subsample_fps=None)

    their_features(frames.head(230))  # Each side's first call compiles or loads its kernels.
    n_keepers = frames["is_goalkeeper"].sum()
    ours = seconds(lambda: keeper_features(build_match(match.info, frames)), 5)
    return n_keepers / ours, n_keepers / seconds(lambda: their_features(frames))


def compare_with_peer(model: GhostGkModel, rows: pd.DataFrame) -> None:
    from silly_kicks.tracking import _ghost_gk as peer

    features, theirs = rows[list(peer.GHOST_GK_FEATURE_NAMES)].astype(float), peer.GhostGkModel()
    fits = (
        len(rows) / seconds(lambda: GhostGkModel().fit(rows), 2),
        len(rows) / seconds(lambda: theirs.fit(features, rows[["gk_x", "gk_y"]].astype(float)), 2),
    )
    theirs.predict_density(features.head(2), kde_backend="fft-cic")
    real = load_match(min(MATCHES.glob("*/match.json")).parent)
    rates = {
        "fit": fits,
        "frames to feature rows": feature_rates(simulate_match(minutes=20, hz=5).to_match(), 5),
        "the same, on a real sparse match": feature_rates(real, 10),
        "point predictions": (
            len(rows) / seconds(lambda: model.predict(rows), 3),
            len(rows) / seconds(lambda: theirs.predict(features), 3),
        ),
        "densities": (
            len(rows) / seconds(lambda: model.predict_density(rows), 3),
            32 / seconds(lambda: theirs.predict_density(features.head(32), kde_backend="fft-cic"), 2),
        ),
    }
    print_table(
        ["rows a second", "ours", "silly-kicks", "ratio"],
        [[work, ours, other, ours / other] for work, (ours, other) in rates.items()],
    )


def fit_and_save(rows_file: Path, variant: str, folder: Path) -> None:
    GhostGkModel(GhostGkSettings().for_variant(variant)).fit(pd.read_parquet(rows_file)).save(folder)


def time_fit(rows: pd.DataFrame, variant: str, scratch: Path) -> list:
    rows.to_parquet(scratch / "rows.parquet")
    elapsed, peak_gb = in_new_process(fit_and_save, scratch / "rows.parquet", variant, scratch / variant)
    model, asked = GhostGkModel.load(scratch / variant), rows.head(36_000)
    megabytes = sum(path.stat().st_size for path in (scratch / variant).iterdir()) / 1e6
    rate = len(asked) / seconds(lambda: model.predict_density(asked), 3)
    return [variant, f"{len(rows):,}", elapsed, peak_gb, megabytes, rate]


def whole_match(folder: Path) -> None:
    compute_ghost_gk(pd.read_parquet(folder / "frames.parquet"))


def time_serving(scratch: Path) -> None:
    (long,) = write_season(scratch / "long", weeks=1, matches_per_week=1, hz=25, minutes=94)
    (short,) = write_season(scratch / "short", weeks=1, matches_per_week=1, hz=5, minutes=1)
    model, match = GhostGkModel.from_variant(), load_match(short)
    row, frame = keeper_features(match).tail(2), match.frames.tail(23)
    command = [sys.executable, "-c", FIRST_PREDICTION, str(short)]
    elapsed, peak_gb = in_new_process(whole_match, long)
    print_table(
        ["work", "measured"],
        [
            [
                "one frame's two densities, from feature rows, ms",
                1e3 * seconds(lambda: model.predict_density(row), 50),
            ],
            ["one frame through compute_ghost_gk, ms", 1e3 * seconds(lambda: compute_ghost_gk(frame), 50)],
            ["first density in a new process, s", seconds(lambda: subprocess.run(command, check=True), 3)],
            ["compute_ghost_gk on 282,000 keeper rows at 25 Hz, s", elapsed],
            ["its peak memory, GB", peak_gb],
        ],
    )


@click.command()
@click.option("--full/--no-full", default=True, help=f"Also fit `full` on {FULL_ROWS:,} rows.")
def main(full: bool) -> None:
    warnings.filterwarnings("ignore", message="Dropped .* rows")
    with tempfile.TemporaryDirectory() as name:
        scratch, rows = Path(name), usable_rows(36_000)
        fits = [time_fit(rows, "default", scratch)]
        compare_with_peer(GhostGkModel.load(scratch / "default"), rows)
        time_serving(scratch)
        if full:
            fits.append(time_fit(usable_rows(FULL_ROWS), "full", scratch))
        print_table(["variant", "rows", "fit, s", "peak GB", "artifact, MB", "densities a second"], fits)


if __name__ == "__main__":
    main()
