"""The frames table and its companions, as people save, pack and damage them."""

import bz2
import gzip
import json
import zipfile
from datetime import UTC, datetime

import pytest

from ghost_platform.errors import InputError
from ghost_platform.providers import files, frames
from ghost_platform.providers.discovery import find_matches
from ghost_platform.providers.loading import load_match
from ghost_platform.providers.match_json import parse_kickoff
from ghost_platform.providers.native.sportec_positions import read_frame_sets
from ghost_platform_tests.tracking.scenes import EVENTS, assert_same, build, scene

FRAMES = scene(seconds=0.5)
POINTER = b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 100\n"


def write_match(folder, prefix="", **facts):
    folder.mkdir(parents=True, exist_ok=True)
    FRAMES.to_csv(folder / f"{prefix}frames.csv", index=False)
    EVENTS.to_csv(folder / f"{prefix}events.csv", index=False)
    (folder / f"{prefix}match.json").write_text(json.dumps({"match_id": 7, "kickoff": "2025-03-07"} | facts))
    return folder


def pack(path, suffix):
    packed = path.with_name(path.name + suffix)
    if suffix == ".zip":
        with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.write(path, path.name)
    else:
        packed.write_bytes({".gz": gzip, ".bz2": bz2}[suffix].compress(path.read_bytes()))
    path.unlink()
    return packed


@pytest.fixture(scope="module")
def clean():
    return build(FRAMES, EVENTS)


@pytest.fixture
def folder(tmp_path):
    return write_match(tmp_path / "match")


def capital_header(text):
    header, rest = text.split("\n", 1)
    return f"{header.title().replace('_', ' ')}\n{rest}"


SAVED_AS = {
    "semicolons and decimal commas": lambda text: text.replace(",", ";").replace(".", ","),
    "tabs": lambda text: text.replace(",", "\t"),
    "upper case": str.upper,
    "spelt-out header": capital_header,
    "ones and zeros": lambda text: text.replace("True", "1").replace("False", "0"),
    "byte-order mark": lambda text: "\ufeff" + text,
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "blank rows": lambda text: text.replace("\n", "\n\n,,\n  \n", 2) + ",,,,,,,,,\n",
    "title": lambda text: "Round 1, home\n\n" + text,
    "padded": lambda text: text.replace(",", ", "),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_csv_as_people_save_it(folder, clean, form):
    for path in folder.glob("*.csv"):
        path.write_bytes(SAVED_AS[form](path.read_text()).encode())
    assert_same(load_match(folder), clean)


def test_parquet_with_other_letter_case_and_no_match_json(tmp_path, clean):
    FRAMES.rename(columns=str.upper).to_parquet(tmp_path / "anything.parquet")
    match = load_match(tmp_path / "anything.parquet")
    assert match.frames.equals(clean.frames)
    assert (match.info.match_id, match.events) == ("7", None)


@pytest.mark.parametrize("suffix", [".gz", ".bz2", ".zip"])
def test_packed_files_with_a_byte_order_mark(folder, clean, suffix):
    for path in list(folder.iterdir()):
        path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes())
        packed = pack(path, suffix)
    assert_same(load_match(folder), clean)
    with files.plain_path(packed) as plain:
        assert plain.read_bytes() == files.read_bytes(packed)


def test_a_zipped_download_is_a_folder_whose_names_lead_nowhere_else(tmp_path, folder, clean):
    with zipfile.ZipFile(tmp_path / "download.zip", "w") as archive:
        for path in folder.iterdir():
            for place in ("round 1/", "../", "/", "__MACOSX/"):
                archive.writestr(place + path.name, path.read_bytes())
    (source,) = find_matches(tmp_path / "download.zip")
    assert source.files == (tmp_path / "download.zip",)
    assert_same(source.load(), clean)


@pytest.mark.parametrize(
    ("name", "damage", "message"),
    [
        ("frames.csv", lambda data: data[:-30], r"frames\.csv: line 231 has \d fields"),
        ("frames.csv", lambda data: b"\n" + data.replace(b",27.5,", b",2?.5,"), "line 4: x is '2\\?.5'"),
        ("frames.csv", lambda data: data.replace(b",x,", b",east,"), "line 1 lacks the column x"),
        ("frames.csv", lambda data: data.replace(b"game_id", b"X,game_id"), "two columns called x"),
        ("frames.csv", lambda data: data.decode().encode("utf-16"), "save it as UTF-8"),
        ("frames.csv", lambda data: b"", r"frames\.csv: no line is a header"),
        ("frames.csv", lambda data: POINTER, r"frames\.csv: this is a Git LFS pointer"),
        ("events.csv", lambda data: POINTER, r"events\.csv: this is a Git LFS pointer"),
        ("events.csv", lambda data: data.replace(b"1.25", b'"1,250"'), r"events\.csv: line 3: time_seconds"),
        ("match.json", lambda data: data[:-5], r"match\.json: .*line 1"),
        ("match.json", lambda data: b"[]", r"match\.json: expected an object"),
        ("match.json", lambda data: b'{"pitch_length": "long"}', r"match\.json: pitch_length is 'long'"),
        ("match.json", lambda data: b'{"pitch_length": 68, "pitch_width": 105}', r"match\.json: .*swapped"),
        (
            "match.json",
            lambda data: b'{"kickoff": "03/07/2025"}',
            r"match\.json: kickoff .*more than one day",
        ),
    ],
)
def test_damage_is_named_with_its_file(folder, name, damage, message):
    (folder / name).write_bytes(damage((folder / name).read_bytes()))
    with pytest.raises(InputError, match=message):
        load_match(folder)


def test_a_repeated_column_that_is_not_read_does_no_harm(tmp_path):
    (tmp_path / "events.csv").write_text("note,period_id,time_seconds,type,team_id,note\na,1,2.5,shot,A,b\n")
    assert frames.read_events_csv(tmp_path / "events.csv").to_numpy().tolist() == [[1, 2.5, "shot", "A"]]


@pytest.mark.parametrize("suffix", [".gz", ".bz2", ".zip"])
def test_a_truncated_download(folder, suffix):
    packed = pack(folder / "frames.csv", suffix)
    packed.write_bytes(packed.read_bytes()[:-40])
    with pytest.raises(InputError, match=f"{packed.name}: it is cut short"):
        load_match(folder)


def test_files_past_the_limits_are_refused(tmp_path, monkeypatch):
    with (tmp_path / "frames.csv").open("wb") as sparse:
        sparse.truncate(files.MAX_FILE_BYTES + 10**6)
    with pytest.raises(InputError, match="over the limit of 4,000 MB"):
        load_match(tmp_path)

    (tmp_path / "frames.csv").unlink()
    monkeypatch.setattr(files, "SMALL_BYTES", 10**5)
    for suffix in (".gz", ".bz2", ".zip"):
        (tmp_path / "zeros").write_bytes(bytes(10**6))
        with pytest.raises(InputError, match="unpacks to over"):
            files.read_bytes(pack(tmp_path / "zeros", suffix))

    monkeypatch.setattr(frames, "MAX_ROWS", 100)
    FRAMES.to_parquet(tmp_path / "frames.parquet")
    with pytest.raises(InputError, match="230 rows, over the limit"):
        load_match(tmp_path / "frames.parquet")


@pytest.mark.parametrize("read", [files.read_xml, read_frame_sets])
def test_xml_entities_are_never_expanded(tmp_path, read):
    path = tmp_path / "feed.xml"
    path.write_text(f'<!--{" " * 10**5}--><!DOCTYPE a [<!ENTITY e "text">]><a name="&e;"/>')
    with pytest.raises(InputError, match=r"feed\.xml: XML with a DOCTYPE"):
        read(path)


@pytest.mark.parametrize(
    "written",
    [
        "2025-03-27T08:30:00Z",
        "2025-03-27 19:30+11:00",
        "27/03/2025 08:30",
        "3/27/2025 8:30 AM",
        "27 Mar 2025 8:30",
    ],
)
def test_date_spellings(written):
    assert parse_kickoff(written) == datetime(2025, 3, 27, 8, 30, tzinfo=UTC)


@pytest.mark.parametrize("written", ["07.03.2025", "March 2025", "19:30", "soon", 1741336500, "25-03-27"])
def test_dates_that_could_be_several_days_are_refused(written):
    with pytest.raises(InputError, match="write it as"):
        parse_kickoff(written)


def test_match_json_supplies_names_and_the_simulated_label(tmp_path):
    team, players = {"id": 1.0, "name": "Team 01"}, [{"id": 100, "name": "Keeper 01"}]
    info = load_match(write_match(tmp_path, round=3, simulated=True, home_team=team, players=players)).info
    assert (info.round, info.simulated, info.home_team_id) == ("3", True, "1")
    assert (info.team_names, info.player_names) == ({"1": "Team 01"}, {"100": "Keeper 01"})


def test_a_missing_date_stops_only_the_week(tmp_path):
    (source,) = find_matches(write_match(tmp_path, kickoff=None))
    assert len(source.load().frames) == len(FRAMES)
    with pytest.raises(InputError, match=r"no date.*match\.json"):
        source.read_week()


def test_folders_and_flat_files_are_grouped_into_matches(tmp_path):
    for name in ("1", "2", "1001", "1002"):
        write_match(tmp_path / "flat", prefix=f"game_{name}.", match_id=name)
    write_match(tmp_path / "2025" / "round 1", match_id="nested")
    write_match(tmp_path / ".hidden")
    (write_match(tmp_path / "warehouse") / "ghost.duckdb").touch()
    (tmp_path / "2025" / "loop").symlink_to(tmp_path)
    (tmp_path / "flat" / "notes.txt").write_text("ask about extra time")

    sources = find_matches(tmp_path)
    assert [source.read_info().match_id for source in sources] == ["nested", "1", "1001", "1002", "2"]
    assert {len(source.files) for source in sources} == {3}
    assert load_match(tmp_path / "flat" / "game_2.events.csv").info.match_id == "2"
    with pytest.raises(InputError, match="holds 5 matches"):
        load_match(tmp_path)


def test_a_match_that_lost_its_tracking_fails_alone_and_lends_nothing(tmp_path):
    for name in ("1001", "1002"):
        write_match(tmp_path, prefix=f"{name}.", match_id=name)
    (tmp_path / "1002.frames.csv").unlink()
    lost, whole = sorted(find_matches(tmp_path), key=lambda source: not source.problem)
    assert {path.name[:4] for path in whole.files} == {"1001"}
    with pytest.raises(InputError, match=r"1002\.match\.json: found no tracking"):
        lost.load()


def test_a_match_takes_only_the_events_that_are_most_like_it(tmp_path):
    write_match(tmp_path, prefix="game_2.")
    EVENTS[:1].to_csv(tmp_path / "game_1.events.csv")
    (tmp_path / "game_2_scouted_events.csv").write_text("minute,comment\n3,press\n")
    assert len(load_match(tmp_path).events) == len(EVENTS)


@pytest.mark.parametrize(("name", "message"), [("", "found no frames table"), ("absent", "no such file")])
def test_nothing_to_load(tmp_path, name, message):
    with pytest.raises(InputError, match=message):
        load_match(tmp_path / name)
