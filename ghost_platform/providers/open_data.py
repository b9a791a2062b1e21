"""Where the providers' open data is, on what terms, and how to download it without leaving half a match."""

import json
import tempfile
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

import requests

from ghost_platform.errors import GhostError, InputError
from ghost_platform.providers import files

ATTEMPTS = 4
FIRST_WAIT_S = 1.0
_TIMEOUT_S = 30

Progress = Callable[[str, int, int | None], None]
"""Told a file's name, the bytes received so far, and their total where the server gives it."""
Matches = Mapping[str, list[str]]
"""The addresses of each match's files, by match id."""


class DownloadError(GhostError):
    """A file that could not be fetched."""


@dataclass(frozen=True)
class OpenData:
    """A collection. `list_matches` is given a function that fetches a small file."""

    credit: str
    licence: str
    home: str
    list_matches: Callable[[Callable[[str], bytes]], Matches]

    @property
    def terms(self) -> str:
        return f"Credit: {self.credit}\nLicence: {self.licence}\nSource: {self.home}\n"


def _skillcorner(get: Callable[[str], bytes]) -> Matches:
    raw = "https://raw.githubusercontent.com/SkillCorner/opendata/master/data"
    large = "https://media.githubusercontent.com/media/SkillCorner/opendata/master/data"
    try:
        # The ids come from the network and go into paths, so nothing but a number is accepted.
        ids = [str(int(match["id"])) for match in json.loads(get(f"{raw}/matches.json"))]
    except (ValueError, KeyError, TypeError) as error:
        raise DownloadError(
            f"SkillCorner's matches.json is not a list of numbered matches ({error})"
        ) from error
    return {
        match: [
            f"{raw}/matches/{match}/{match}_match.json",
            f"{raw}/matches/{match}/{match}_dynamic_events.csv",
            f"{large}/matches/{match}/{match}_tracking_extrapolated.jsonl",
        ]
        for match in ids
    }


def _sportec(get: Callable[[str], bytes]) -> Matches:
    root = "https://huggingface.co/datasets/pysport/idsse-data/resolve/main"
    divisions = {1: ("J03WMX", "J03WN1"), 2: ("J03WOH", "J03WOY", "J03WPY", "J03WQQ", "J03WR9")}
    kinds = ("02_01_matchinformation", "03_02_events_raw", "04_03_positions_raw_observed")
    return {
        match: [f"{root}/DFL_{kind}_DFL-COM-00000{division}_DFL-MAT-{match}.xml" for kind in kinds]
        for division, matches in divisions.items()
        for match in matches
    }


def _metrica(get: Callable[[str], bytes]) -> Matches:
    root = "https://raw.githubusercontent.com/metrica-sports/sample-data/master/data"
    csv = ("RawEventsData.csv", "RawTrackingData_Home_Team.csv", "RawTrackingData_Away_Team.csv")
    epts = ("metadata.xml", "events.json", "tracking.txt")
    return {
        game: [f"{root}/{game}/{game}_{name}" for name in names]
        for game, names in (("Sample_Game_1", csv), ("Sample_Game_2", csv), ("Sample_Game_3", epts))
    }


COLLECTIONS = {
    "skillcorner": OpenData(
        "SkillCorner Open Data", "MIT", "https://github.com/SkillCorner/opendata", _skillcorner
    ),
    "sportec": OpenData(
        "Deutsche Fußball Liga (DFL); Bassek et al., Scientific Data 12, 195 (2025)",
        "CC BY 4.0",
        "https://doi.org/10.1038/s41597-025-04505-y",
        _sportec,
    ),
    "metrica": OpenData(
        "Metrica Sports sample data",
        "none stated; Metrica asks that public uses acknowledge the source",
        "https://github.com/metrica-sports/sample-data",
        _metrica,
    ),
}


def fetch_collection(
    name: str,
    folder: Path,
    *,
    limit: int | None = None,
    mirror: str | None = None,
    progress: Progress = lambda *_: None,
) -> list[Path]:
    """Download a collection's first `limit` matches, a folder each, skipping files that are already there.

    Args:
        mirror: An address that stands in for the scheme and host of every file.
    """
    collection = COLLECTIONS[name]

    def download(url: str, target: Path) -> Path:
        _download(mirror.rstrip("/") + urlsplit(url).path if mirror else url, target, progress)
        return target

    with tempfile.TemporaryDirectory() as scratch:
        matches = collection.list_matches(lambda url: download(url, Path(scratch, "index")).read_bytes())
    folder.mkdir(parents=True, exist_ok=True)
    (folder / f"CREDIT-{name}.txt").write_text(collection.terms, encoding="utf-8")
    fetched = []
    for match, urls in list(matches.items())[:limit]:
        # A match is hidden from discovery until all of its files are there.
        final = folder / match
        staging = final if final.exists() else folder / f".{match}.partial"
        staging.mkdir(exist_ok=True)
        for url in urls:
            if not (target := staging / url.rpartition("/")[2]).exists():
                download(url, target)
        fetched.append(staging.replace(final))
    return fetched


def _download(url: str, target: Path, progress: Progress) -> None:
    for attempt in range(ATTEMPTS):
        try:
            with tempfile.TemporaryDirectory(dir=target.parent, prefix=".") as scratch:
                _receive(url, Path(scratch, target.name), progress).replace(target)
            return
        except requests.RequestException as error:
            status = error.response.status_code if error.response is not None else None
            lasting = isinstance(error, ValueError) or (status and status < 500 and status not in (408, 429))
            if lasting or attempt == ATTEMPTS - 1:
                cause = f"the server answered {status}" if status else error
                raise DownloadError(f"{url}: {cause}. Run the command again to resume.") from error
            time.sleep(FIRST_WAIT_S * 2**attempt)
        except InputError as error:
            raise DownloadError(f"{url}: {str(error).partition(f'{target.name}: ')[2]}") from error


def _receive(url: str, path: Path, progress: Progress) -> Path:
    with requests.get(url, stream=True, timeout=_TIMEOUT_S) as response, path.open("wb") as file:
        response.raise_for_status()
        length = response.headers.get("Content-Length", "")
        total = int(length) if length.isdigit() and "Content-Encoding" not in response.headers else None
        for chunk in response.iter_content(2**18):
            file.write(chunk)
            if max(file.tell(), total or 0) > files.MAX_FILE_BYTES:
                raise DownloadError(f"{url}: over the limit of {files.MAX_FILE_BYTES / 1e6:,.0f} MB a file")
            progress(path.name, file.tell(), total)
    with files.open_binary(path):  # refuses a Git LFS pointer
        return path
