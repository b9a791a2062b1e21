"""`ghost fetch`, against a server on the loopback interface. No test reaches the real hosts."""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from click.testing import CliRunner

from ghost_platform.cli import main
from ghost_platform.providers import files, open_data
from ghost_platform.providers.discovery import find_matches
from ghost_platform.simulation.soccer import write_season

TRACKING = "11_tracking_extrapolated.jsonl"


class Handler(BaseHTTPRequestHandler):
    """Answers with the path that was asked for, after any faults that are queued for the file."""

    def do_GET(self):
        name = self.path.rpartition("/")[2]
        self.server.asked.append(name)
        body = b'[{"id": 11}, {"id": 12}]' if name == "matches.json" else self.path.encode()
        fault = queued.pop(0) if (queued := self.server.faults.get(name)) else None
        body = fault if isinstance(fault, bytes) else body
        self.send_response(fault if isinstance(fault, int) else 200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body[:5] if fault == "cut" else body)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setattr(open_data, "FIRST_WAIT_S", 0)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Handler) as running:
        running.asked, running.faults = [], {}
        threading.Thread(target=running.serve_forever, args=[0.01]).start()
        yield running
        running.shutdown()


@pytest.fixture
def fetch(server, tmp_path):
    mirror = f"http://127.0.0.1:{server.server_port}"
    return lambda *words: CliRunner().invoke(main, ["fetch", *words, str(tmp_path), "--mirror", mirror])


@pytest.mark.parametrize(
    ("provider", "matches", "terms"),
    [("skillcorner", 2, "MIT"), ("sportec", 7, "CC BY"), ("metrica", 3, "Metrica")],
)
def test_each_collection_arrives_with_its_terms(fetch, tmp_path, provider, matches, terms):
    result = fetch(provider)
    assert result.exit_code == 0, result.output
    assert terms in result.output
    assert terms in (tmp_path / f"CREDIT-{provider}.txt").read_text("utf-8")
    downloaded = list(tmp_path.glob("*/*"))
    assert len(downloaded) == 3 * matches
    assert all(path.read_text().endswith(path.name) for path in downloaded)


def test_passing_faults_are_retried(fetch, server, tmp_path):
    server.faults[TRACKING] = [503, "cut", 429]
    assert fetch("skillcorner", "--limit", "1").exit_code == 0
    assert (tmp_path / "11" / TRACKING).read_text().endswith(TRACKING)
    assert not (tmp_path / "12").exists()


@pytest.mark.parametrize(
    ("faults", "message"),
    [
        (["cut"] * 4, "again to resume"),
        ([404], "answered 404"),
        ([b"version https://git-lfs.github.com/spec/v1\n"], "Git LFS pointer"),
        ([bytes(2000)], "over the limit"),
    ],
)
def test_a_failure_leaves_no_half_match_and_the_next_run_resumes(
    fetch, server, tmp_path, monkeypatch, faults, message
):
    monkeypatch.setattr(files, "MAX_FILE_BYTES", 1000)
    server.faults[TRACKING] = list(faults)
    result = fetch("skillcorner")
    assert (result.exit_code, message in result.output) == (1, True)
    assert not (tmp_path / "11").exists()
    assert not list(tmp_path.rglob(TRACKING))

    assert fetch("skillcorner").exit_code == fetch("skillcorner").exit_code == 0
    assert (server.asked.count("11_match.json"), server.asked.count(TRACKING)) == (1, len(faults) + 1)


def test_ids_from_the_server_never_become_paths(fetch, server, tmp_path):
    server.faults["matches.json"] = [b'[{"id": "../11"}]']
    assert "not a list of numbered matches" in fetch("skillcorner").output
    assert not list(tmp_path.iterdir())


def test_a_season_of_statsbomb_arrives_in_its_own_layout_and_can_be_read(
    fetch, server, tmp_path, tmp_path_factory
):
    (played,) = write_season(
        tmp_path_factory.mktemp("season"), format="statsbomb", weeks=1, matches_per_week=1
    )
    lineups, events, listing = (
        (played / f"{kind}_1001.json").read_bytes() for kind in ("lineups", "events", "matches")
    )
    seasons = [
        {"competition_id": 9, "season_id": 3, "competition_name": "Cup", "season_name": "2020"},
        {"competition_id": 1, "season_id": 4, "competition_name": "League", "season_name": "2024/2025"},
    ]
    listing = json.dumps([json.loads(listing)[0] | {"match_status_360": "available"}]).encode()

    def run(*options, answers=()):
        server.faults = {
            "competitions.json": [json.dumps(seasons).encode()],
            "4.json": [listing],
            "1001.json": [*answers],
        }
        return fetch("statsbomb", *options)

    assert "League (1) 2024/2025 (4)" in run("--competition", "Liga").output
    assert run("--season", "2024/25", answers=[lineups, b"[]", 404]).exit_code == 1
    assert not find_matches(tmp_path)
    result = run("--competition", "league", answers=[events])
    assert (result.exit_code, "no commercial use" in result.output) == (0, True)
    assert "StatsBomb" in (tmp_path / "CREDIT-statsbomb.txt").read_text("utf-8")
    assert (tmp_path / "three-sixty" / "1001.json").exists()
    (source,) = find_matches(tmp_path)
    assert (source.read_info().match_id, source.read_week(), "3.json" in server.asked) == (
        "1001",
        "2024-W32",
        False,
    )
