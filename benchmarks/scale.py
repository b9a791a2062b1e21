"""Each interface on a usual input and on one ten times as large, to show how time and memory grow."""

import json
import os
import socket
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import redirect_stdout
from pathlib import Path

import numpy as np
import pandas as pd
import requests
from requests.adapters import HTTPAdapter, Retry

from benchmarks.timing import in_new_process, print_table, seconds
from ghost_platform import compute_ghost_gk, keeper_features
from ghost_platform.simulation.soccer import write_season

QUICK = ["--network-epochs=2"]


def ghost(*arguments: object) -> None:
    from ghost_platform.cli import main

    with Path(os.devnull).open("w") as nowhere, redirect_stdout(nowhere):
        main([str(argument) for argument in arguments], standalone_mode=False)


def bare_frames(folders: list[Path]) -> None:
    compute_ghost_gk(pd.concat(pd.read_parquet(folder / "frames.parquet") for folder in folders))


def fit_forest(n_rows: int) -> None:
    from ghost_platform.density import RFCDE

    X = np.random.default_rng(0).normal(size=(n_rows, 12))
    RFCDE(100, random_state=0).fit(X[:, 2:], X[:, :2] + X[:, 2:4])


ASKED = [("points", count) for count in (1, 1000, 10_000)]
ASKED += [(work, count) for work in ("densities", "packed densities") for count in (100, 1000)]


def served(warehouse: Path, rows: pd.DataFrame) -> Iterator[list]:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    environment = os.environ | {
        "MLFLOW_TRACKING_URI": f"sqlite:///{warehouse}/mlflow/mlflow.db",
        "MLFLOW_DISABLE_TELEMETRY": "true",
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
    }
    command = f"mlflow models serve -m models:/ghost-gk-default@champion --env-manager local --port {port}"
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    server, session = subprocess.Popen(command.split(), env=environment, **quiet), requests.Session()
    session.mount("http://", HTTPAdapter(max_retries=Retry(60, backoff_factor=1, backoff_max=1)))
    try:
        session.get(f"http://127.0.0.1:{port}/ping")
        for work, count in ASKED:
            table = rows.head(count).to_json(orient="split", index=False)
            body = json.dumps(
                {
                    "dataframe_split": json.loads(table),
                    "params": {"density": "densities" in work, "packed": "packed" in work},
                }
            )

            def ask(body: str = body) -> None:
                headers = {"Content-Type": "application/json"}
                session.post(f"http://127.0.0.1:{port}/invocations", body, headers=headers).raise_for_status()

            yield [f"served {work}", f"{count:,} rows", seconds(ask, 2), ""]
    finally:
        server.terminate()
        server.wait()


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        scratch, results = Path(name), []
        season = write_season(scratch / "season", weeks=10, matches_per_week=1, hz=5, seed=7)
        (long,) = write_season(scratch / "long", weeks=1, matches_per_week=1, hz=50, seed=7)
        for size, match in (("90 minutes at 5 Hz", season[0]), ("at 50 Hz", long)):
            for command, *options in (
                ("inspect", "--warehouse", scratch / "inspected"),
                ("score", "--out", scratch / "scores.parquet"),
                ("report", "--out", scratch / "page.html"),
            ):
                results.append([f"ghost {command}", size, *in_new_process(ghost, command, match, *options)])
        for count in (1, 10):
            results.append(
                ["compute_ghost_gk", f"{count} x 5 Hz", *in_new_process(bare_frames, season[:count])]
            )
        for count in (10_000, 100_000):
            results.append(["2D RFCDE, 100 trees", f"{count:,} rows", *in_new_process(fit_forest, count)])

        write_season(scratch / "short", weeks=2, matches_per_week=1, minutes=5, hz=2)
        in_new_process(ghost, "run", scratch / "short", "--warehouse", scratch / "warehouse", *QUICK)
        results += served(scratch / "warehouse", keeper_features(season[0]).dropna(subset="ball_x"))
    print_table(["work", "simulated input", "seconds", "peak GB"], sorted(results, key=lambda row: row[0]))


if __name__ == "__main__":
    main()
