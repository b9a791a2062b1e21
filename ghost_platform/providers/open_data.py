"""Where the providers' open data is, on what terms, and how to download it without leaving half a match."""

import json
import tempfile
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import requests

from ghost_platform.errors import GhostError, InputError
from ghost_platform.providers import files
from ghost_platform.providers.selection import Choice, select
from ghost_platform.tracking.match import MatchInfo

ATTEMPTS = 4
FIRST_WAIT_S = 1.0
_TIMEOUT_S = 30

Progress = Callable[[str, int, int | None], None]
"""Told a file's name, the bytes received so far, and their total where the server gives it."""
Matches = Iterable[tuple[str, list[str]]]
"""Each match's id, and the addresses of its files."""
_STATSBOMB = "https://raw.githubusercontent.com/statsbomb/open-data/master/data"
Get = Callable[[str], bytes]
Choose = Callable[[list[tuple[str, MatchInfo]]], list[str]]


class DownloadError(GhostError):
    """A file that could not be fetched."""


@dataclass(frozen=True)
class OpenData:
    """A collection.

    Attributes:
        list_matches: Given a function that fetches a small file, and one that picks from described seasons.
        root: If set, files keep their paths below this address. Otherwise each match gets a folder.
    """

    credit: str
    licence: str
    home: str
    list_matches: Callable[[Get, Choose], Matches]
    root: str | None = None

    @property
    def terms(self) -> str:
        return f"Credit: {self.credit}\nLicence: {self.licence}\nSource: {self.home}\n"


def _skillcorner(get: Get, choose: Choose) -> Matches:
    raw = "https://raw.githubusercontent.com/SkillCorner/opendata/master/data"
    large = "https://media.githubusercontent.com/media/SkillCorner/opendata/master/data"
    ids = [match["id"] for match in _numbered(get, f"{raw}/matches.json", "id")]
    return {
        match: [
            f"{raw}/matches/{match}/{match}_match.json",
            f"{raw}/matches/{match}/{match}_dynamic_events.csv",
            f"{large}/matches/{match}/{match}_tracking_extrapolated.jsonl",
        ]
        for match in ids
    }.items()


def _sportec(get: Get, choose: Choose) -> Matches:
    root = "https://huggingface.co/datasets/pysport/idsse-data/resolve/main"
    divisions = {1: ("J03WMX", "J03WN1"), 2: ("J03WOH", "J03WOY", "J03WPY", "J03WQQ", "J03WR9")}
    kinds = ("02_01_matchinformation", "03_02_events_raw", "04_03_positions_raw_observed")
    return {
        match: [f"{root}/DFL_{kind}_DFL-COM-00000{division}_DFL-MAT-{match}.xml" for kind in kinds]
        for division, matches in divisions.items()
        for match in matches
    }.items()


def _metrica(get: Get, choose: Choose) -> Matches:
    root = "https://raw.githubusercontent.com/metrica-sports/sample-data/master/data"
    csv = ("RawEventsData.csv", "RawTrackingData_Home_Team.csv", "RawTrackingData_Away_Team.csv")
    epts = ("metadata.xml", "events.json", "tracking.txt")
    return {
        game: [f"{root}/{game}/{game}_{name}" for name in names]
        for game, names in (("Sample_Game_1", csv), ("Sample_Game_2", csv), ("Sample_Game_3", epts))
    }.items()


def _statsbomb(get: Get, choose: Choose) -> Matches:
    seasons = [
        (
            f"{_STATSBOMB}/matches/{entry['competition_id']}/{entry['season_id']}.json",
            MatchInfo(
                "",
                competition=entry.get("competition_name"),
                competition_id=entry["competition_id"],
                season=entry.get("season_name"),
                season_id=entry["season_id"],
            ),
        )
        for entry in _numbered(get, f"{_STATSBOMB}/competitions.json", "competition_id", "season_id")
    ]
    for season in choose(seasons):
        for match in _numbered(get, season, "match_id"):
            # The events come last, since it is they that make a match of the others.
            kinds = ["lineups", *["three-sixty"] * (match.get("match_status_360") == "available"), "events"]
            yield match["match_id"], [f"{_STATSBOMB}/{kind}/{match['match_id']}.json" for kind in kinds]


def _numbered(get: Get, url: str, *keys: str) -> list[dict[str, Any]]:
    """A list's entries. Their ids come from the network and go into paths, so only numbers are accepted."""
    content = get(url)
    try:
        return [entry | {key: str(int(entry[key])) for key in keys} for entry in json.loads(content)]
    except (ValueError, KeyError, TypeError) as error:
        raise DownloadError(f"{url} is not a list of numbered matches or seasons ({error})") from error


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
    "statsbomb": OpenData(
        "StatsBomb Open Data. Whatever you publish from it must name StatsBomb and show its logo",
        "StatsBomb Public Data User Agreement (LICENSE.pdf at the source): for research; no commercial use, "
        "and no passing the data on",
        "https://github.com/statsbomb/open-data",
        _statsbomb,
        root=_STATSBOMB,
    ),
}


def fetch_collection(
    name: str,
    folder: Path,
    *,
    limit: int | None = None,
    mirror: str | None = None,
    competition: Choice = (),
    season: Choice = (),
    progress: Progress = lambda *_: None,
) -> list[str]:
    """Download a collection's first `limit` matches, skipping files that are there. Returns their ids.

    Args:
        mirror: An address that stands in for the scheme and host of every file.
    """
    collection = COLLECTIONS[name]
    if (competition or season) and not collection.root:
        raise InputError(f"The {name} collection is small, and is not divided by competition or season.")

    def download(url: str, target: Path) -> Path:
        target.parent.mkdir(parents=True, exist_ok=True)
        _download(mirror.rstrip("/") + urlsplit(url).path if mirror else url, target, progress)
        return target

    def get(url: str) -> bytes:
        """Lists are fetched each time, as they grow."""
        if collection.root:
            return download(url, folder / url.removeprefix(f"{collection.root}/")).read_bytes()
        with tempfile.TemporaryDirectory() as scratch:
            return download(url, Path(scratch, "index")).read_bytes()

    matches = collection.list_matches(get, lambda seasons: select(seasons, competition, season))
    folder.mkdir(parents=True, exist_ok=True)
    (folder / f"CREDIT-{name}.txt").write_text(collection.terms, encoding="utf-8")
    fetched = []
    for match, urls in islice(matches, limit):
        # A match in a folder of its own is hidden from discovery until all of its files are there.
        final = folder / match
        staging = final if final.exists() else folder / f".{match}.partial"
        for url in urls:
            below = collection.root and url.removeprefix(f"{collection.root}/")
            if not (target := folder / below if below else staging / url.rpartition("/")[2]).exists():
                download(url, target)
        if not collection.root:
            staging.replace(final)
        fetched.append(match)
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
