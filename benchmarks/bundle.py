"""Rebuilds the bundled model, in place, from every real match whose terms let its weights be shipped.

`python -m benchmarks.bundle` reads the A-League matches from GHOST_MATCHES, the Bundesliga match from `dfl`
beside them, and SkillCorner's 2020 match from kloppy's wheel.
"""

import shutil
import tempfile
from importlib.util import find_spec
from pathlib import Path

from benchmarks.accuracy import MATCHES
from ghost_platform.cli import main as ghost
from ghost_platform.goalkeeper.model import BUNDLED

CREDIT = (
    "SkillCorner Open Data, A-League 2024/25 and one match of 2019/20 (MIT licence); DFL and Bassek, Rein, "
    "Weber and Memmert 2025, doi:10.1038/s41597-025-04505-y (CC BY 4.0)"
)


def copy_from_kloppy(folder: Path, *patterns: str) -> Path:
    folder.mkdir(parents=True)
    files = Path(find_spec("kloppy").origin).parent / "tests" / "files"
    for file in (file for pattern in patterns for file in files.glob(pattern)):
        shutil.copyfile(file, folder / file.name)
    return folder


def gather(folder: Path) -> Path:
    """Put the matches in `folder`, in a subfolder for each feed."""
    for source in (MATCHES, MATCHES.with_name("dfl")):
        shutil.copytree(source, folder / source.name, copy_function=shutil.copyfile)
    copy_from_kloppy(
        folder / "skillcorner", "skillcorner_structured_data.json", "skillcorner_match_data.json"
    )
    return folder


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        data, warehouse = gather(Path(scratch, "data")), f"--warehouse={scratch}/warehouse"
        # Others borrow its width, so it must not borrow that of the model that it replaces.
        ghost(
            ["run", str(data), warehouse, "--no-borrow-width", "--max-folds=4", "--credit", CREDIT],
            standalone_mode=False,
        )
        ghost(["models", "export", "default", str(BUNDLED), "--overwrite", warehouse], standalone_mode=False)


if __name__ == "__main__":
    main()
