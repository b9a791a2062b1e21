"""A simulated match, from each provider's plain files to frames: ours, kloppy and fast-forward-football.

Ours is `load_match`: it also reads the events, validates, and derives ends, velocities and possession. The
peers only parse, keeping every frame in the provider's coordinates. Each library runs in a process of its
own, where it first reads a one-minute match; that start-up, with its imports, is shown apart.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from benchmarks.timing import peak_gb, print_table, seconds

# The tracking, the metadata and any roster.
FILES = {
    "sportec": ("*positions*", "*matchinformation*"),
    "skillcorner": ("*.jsonl", "*_match.json"),
    "gradient": ("*.jsonl", "metadata*", "rosters*"),
    "tracab": ("*.dat", "*.xml"),
    "second_spectrum": ("*.jsonl", "*.json"),
}
# `benchmarks/run` installs this peer apart.
PYTHONS = {"fast_forward": ".tools/fast-forward/bin/python"}


def _paths(provider: str, folder: Path) -> list[str]:
    return [str(next(folder.glob(pattern))) for pattern in FILES[provider]]


def ours(provider: str, folder: Path) -> int:
    from ghost_platform.providers.loading import load_match

    return int(load_match(folder).frames.is_ball.sum())


def fast_forward(provider: str, folder: Path) -> int:
    from fastforward import gradientsports, secondspectrum, skillcorner, sportec, tracab

    module = dict(zip(FILES, (sportec, skillcorner, gradientsports, tracab, secondspectrum), strict=True))[
        provider
    ]
    return module.load_tracking(*_paths(provider, folder), only_alive=False).tracking["frame_id"].n_unique()


def kloppy(provider: str, folder: Path) -> int:
    from kloppy import pff, secondspectrum, skillcorner, sportec, tracab

    load = {"sportec": sportec.load_tracking, "skillcorner": skillcorner.load, "gradient": pff.load_tracking}
    load |= {"tracab": tracab.load, "second_spectrum": secondspectrum.load}
    files = dict(zip(("raw_data", "meta_data", "roster_meta_data"), _paths(provider, folder), strict=False))
    coordinates = "pff" if provider == "gradient" else provider.replace("_", "")
    return len(load[provider](**files, coordinates=coordinates, only_alive=False))


def _measure(
    load: Callable[[str, Path], int], provider: str, small: Path, full: Path, repeats: int
) -> tuple[float, float, float, int]:
    """Start-up seconds, seconds for the match, peak GB after one reading of it, and its frames."""
    frames = []
    start_up = seconds(lambda: load(provider, small))
    times, peak = [seconds(lambda: frames.append(load(provider, full)))], peak_gb()
    times += [seconds(lambda: load(provider, full)) for _ in range(repeats - 1)]
    return start_up, min(times), peak, frames[0]


def print_measures(library: str, provider: str, small: str, full: str, repeats: str) -> None:
    # Forked from a small server: a spawned process inherits its parent's peak.
    with ProcessPoolExecutor(1, get_context("forkserver")) as pool:
        job = pool.submit(_measure, globals()[library], provider, Path(small), Path(full), int(repeats))
        print(json.dumps(job.result()))


def _write(provider: str, folder: Path, minutes: float) -> Path:
    from benchmarks import formats
    from ghost_platform.simulation.soccer import write_season

    if own := getattr(formats, provider, None):
        return own(folder, minutes)
    return write_season(folder, format=provider, minutes=minutes, weeks=1, matches_per_week=1)[0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=90, help="length of the match (default: 90)")
    parser.add_argument("--provider", choices=FILES, action="append", help="may be repeated (default: all)")
    parser.add_argument("--repeats", type=int, default=1, help="readings to take the best of (default: 1)")
    options = parser.parse_args()

    rows = []
    for provider in options.provider or FILES:
        with tempfile.TemporaryDirectory() as scratch:
            small, full = (
                _write(provider, Path(scratch, name), minutes)
                for name, minutes in (("small", 1), ("full", options.minutes))
            )
            frames_written = ours(provider, small) * options.minutes  # This also fills numba's cache.
            megabytes = round(Path(_paths(provider, full)[0]).stat().st_size / 1e6)
            our_seconds = None
            for library in ("ours", "fast_forward", "kloppy"):
                call = "import sys, benchmarks.ingestion as own; own.print_measures(*sys.argv[1:])"
                command = [PYTHONS.get(library, sys.executable), "-c", call, library, provider, small, full]
                printed = subprocess.check_output([*command, str(options.repeats)])
                start_up, elapsed, peak, frames = json.loads(printed.splitlines()[-1])
                if abs(frames / frames_written - 1) > 0.01:
                    raise RuntimeError(f"{library} read {frames} of {frames_written} {provider} frames")
                our_seconds = our_seconds or elapsed
                rows.append([provider, megabytes, library, elapsed, elapsed / our_seconds, peak, start_up])
    print(f"A simulated match of {options.minutes:g} minutes\n")
    print_table(["format", "MB", "library", "seconds", "times ours", "peak GB", "start-up seconds"], rows)


if __name__ == "__main__":
    main()
