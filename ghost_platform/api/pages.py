"""The pages for a match and for the season in a warehouse."""

import shutil
from pathlib import Path

from ghost_platform.api.model import resolve_model
from ghost_platform.api.outputs import output_file
from ghost_platform.errors import InputError
from ghost_platform.goalkeeper.grading.deterrence import Threat
from ghost_platform.goalkeeper.grading.threat import physical_threat
from ghost_platform.goalkeeper.model import KeeperModel
from ghost_platform.providers.loading import load_match
from ghost_platform.reports.goalkeeper.page import write_match_report
from ghost_platform.storage.warehouse import Warehouse
from ghost_platform.tracking.match import Match

_SUFFIXES = (".html", ".htm")


def match_report(
    match: Match | str | Path,
    out: str | Path,
    model: KeeperModel | str | Path = "default",
    *,
    threat: Threat = physical_threat,
    warehouse: Path | None = None,
) -> Path:
    """Write the page for one match, with all of it in the replay."""
    with output_file(Path(out), _SUFFIXES, match) as draft:
        model = resolve_model(model, warehouse)
        write_match_report(draft, load_match(match), model, threat)
    return Path(out).expanduser()


def season_report(warehouse: Warehouse, out: Path, nfl: bool = False) -> Path:
    """Copy the page that the pipeline built from out-of-fold grades: the goalkeepers', or else the NFL's."""
    pages = [warehouse.reports / name for name in (["nfl.html"] if nfl else ["season.html", "nfl.html"])]
    page = next(filter(Path.exists, pages), None)
    if page is None:
        command = "ghost nfl run" if nfl else "ghost run"
        raise InputError(f"{pages[0]} has not been built yet. `{command} DATA_DIR` builds it.")
    with output_file(out, _SUFFIXES) as draft:
        shutil.copyfile(page, draft)
    return out
