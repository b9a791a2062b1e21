"""Publishing, reading, keys and the catalog, on real files and real DuckDB."""

import json
import os
import shutil

import duckdb
import numpy as np
import pandas as pd
import pandera.pandas as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ghost_platform.errors import GhostError, InputError
from ghost_platform.storage.catalog import CATALOG, connect, refresh_catalog
from ghost_platform.storage.files import remove_abandoned, staged
from ghost_platform.storage.keys import content_key, listing_key
from ghost_platform.storage.tables import Notes, SchemaViolation, Table, WeekNotes
from ghost_platform.storage.warehouse import MANIFEST, Warehouse

SCHEMA = pa.DataFrameSchema({"goals": pa.Column(int, pa.Check.ge(0), description="The side's goals.")})
SCORES, TOTALS = Table("scores", SCHEMA, "One side's score.", WeekNotes), Table("totals", SCHEMA, "A total.")


def goals(*values):
    return pd.DataFrame({"goals": values})


@pytest.fixture
def warehouse(tmp_path):
    return Warehouse(tmp_path / "club's [new] *=1 warehouse")


def test_a_part_replaces_itself_with_its_header(warehouse):
    warehouse.publish(SCORES, "a", goals(1, 2), "first")
    warehouse.publish(SCORES, "b", goals(3), "first")
    assert warehouse.is_current(SCORES, "a", "first")
    warehouse.publish(SCORES, "a", goals(5, 6), "later", WeekNotes(week="W1"))
    assert warehouse.read(SCORES)["goals"].tolist() == [5, 6, 3]
    assert not warehouse.is_current(SCORES, "a", "first")
    assert warehouse.header(SCORES, "a").notes.week == "W1"


@pytest.mark.parametrize("values", [(2, -1), (-1, 2)])
def test_one_broken_table_holds_back_those_published_with_it(warehouse, values):
    warehouse.publish_together("a", "good", [(SCORES, goals(1), Notes()), (TOTALS, goals(1), Notes())])
    with pytest.raises(SchemaViolation, match="goals"):
        warehouse.publish_together(
            "a", "bad", [(SCORES, goals(values[0]), Notes()), (TOTALS, goals(values[1]), Notes())]
        )
    assert warehouse.read(SCORES).equals(goals(1))
    assert warehouse.read(TOTALS).equals(goals(1))
    assert not any(warehouse.staging.iterdir())


@settings(max_examples=20)
@given(
    st.sets(
        st.text(max_size=300) | st.sampled_from(["../../x", "a/b", "A", "a", "*"]), min_size=1, max_size=4
    )
)
def test_any_names_are_separate_parts_inside_the_table(tmp_path_factory, names):
    warehouse = Warehouse(tmp_path_factory.mktemp("names"))
    for name in names:
        warehouse.publish(SCORES, name, goals(len(name)), "key")
    assert set(warehouse.headers(SCORES)) == names
    assert {path.parent for path in warehouse.root.rglob("*.parquet")} == {warehouse.tables / "scores"}


def test_a_part_damaged_from_outside_is_no_longer_current(warehouse):
    warehouse.publish(SCORES, "a", goals(1), "key")
    assert warehouse.is_current(SCORES, "a", "key")
    os.truncate(warehouse.path(SCORES, "a"), 40)
    assert not warehouse.is_current(SCORES, "a", "key")


@pytest.mark.parametrize("keeps_its_time", [False, True])
def test_zeroed_bytes_are_never_read_as_rows(warehouse, keeps_its_time):
    warehouse.publish(SCORES, "a", goals(*np.random.default_rng(0).integers(2**62, size=5000)), "key")
    path = warehouse.path(SCORES, "a")
    written = path.stat().st_mtime_ns
    with path.open("r+b") as file:
        file.seek(10_000)
        file.write(bytes(16))
    if keeps_its_time:
        os.utime(path, ns=(written, written))
        with pytest.raises(GhostError, match=r"a-\w+\.parquet cannot be read"):
            warehouse.read(SCORES)
    assert warehouse.headers(SCORES) == {}


def test_stray_files_and_copies_of_parts_are_set_aside(warehouse):
    warehouse.publish(SCORES, "a", goals(1), "key")
    shutil.copy(warehouse.path(SCORES, "a"), warehouse.tables / "scores" / "a (copy).parquet")
    goals(7).to_parquet(warehouse.tables / "scores" / "mine.parquet")
    assert len(warehouse.prepare()) == 2
    assert connect(warehouse).sql("from scores").fetchall() == [(1,)]
    assert pd.read_parquet(next(warehouse.root.glob("set-aside/**/mine.parquet"))).equals(goals(7))


@pytest.mark.parametrize("name", ["what?", "50%25"])
def test_a_path_that_dagster_would_misread_is_refused_before_anything_is_written(tmp_path, name):
    with pytest.raises(InputError, match="Rename the folder"):
        Warehouse(tmp_path / name / "warehouse")
    assert not any(tmp_path.iterdir())


def test_settings_that_were_asked_for_earlier_do_not_undo_later_ones(warehouse):
    for asked_at, changes in [
        (1, {"week": "first", "content": "kept"}),
        (3, {"week": "last"}),
        (2, {"week": "slow"}),
    ]:
        warehouse.remember("any", WeekNotes, changes, asked_at)
    assert warehouse.recall("any", WeekNotes) == WeekNotes(week="last", content="kept")


def test_a_client_that_holds_the_catalog_sees_new_rows_and_blocks_nothing(warehouse):
    warehouse.publish(SCORES, "a", goals(1), "key")
    refresh_catalog(warehouse)
    with duckdb.connect(warehouse.root / CATALOG) as client:
        warehouse.publish(SCORES, "b", goals(2), "key")
        warehouse.publish(TOTALS, "a", goals(3), "key")
        refresh_catalog(warehouse)
        assert client.sql("select sum(goals) from scores").fetchall() == [(3,)]
    with duckdb.connect(warehouse.root / CATALOG, read_only=True) as client:
        assert client.sql("from totals").fetchall() == [(3,)]
        comments = client.sql("select comment from duckdb_columns() where table_name = 'scores'")
        assert comments.fetchall() == [("The side's goals.",)]


def test_the_catalog_follows_a_move_and_drops_an_emptied_table(warehouse, tmp_path):
    warehouse.publish(SCORES, "a", goals(1), "key")
    warehouse.publish(TOTALS, "a", goals(1), "key")
    refresh_catalog(warehouse)
    moved = Warehouse(shutil.move(warehouse.root, tmp_path / "moved"))
    moved.remove(TOTALS, "a")
    refresh_catalog(moved)
    for client in connect(moved), duckdb.connect(moved.root / CATALOG):
        with client:
            assert client.sql("show tables").fetchall() == [("scores",)]
            assert client.sql("from scores").fetchall() == [(1,)]


def test_a_newer_format_is_refused(warehouse):
    (warehouse.root / MANIFEST).write_text(json.dumps({"format_version": 3}))
    with pytest.raises(InputError, match=r"format 3.*Upgrade"):
        Warehouse(warehouse.root)


@pytest.mark.parametrize("simulated", [True, False])
def test_real_and_simulated_data_never_share_a_warehouse(warehouse, simulated):
    warehouse.admit(simulated)
    with pytest.raises(InputError, match="never mixed"):
        Warehouse(warehouse.root).admit(not simulated)


def test_readers_get_the_demo_only_until_there_is_other_data(tmp_path):
    with pytest.raises(InputError, match="no tables yet"):
        Warehouse.existing(tmp_path)
    assert not any(tmp_path.iterdir())
    Warehouse(tmp_path / "demo").publish(SCORES, "a", goals(1), "key")
    assert Warehouse.existing(tmp_path).root.name == "demo"
    Warehouse(tmp_path).publish(SCORES, "a", goals(1), "key")
    assert Warehouse.existing(tmp_path).root == tmp_path


def test_content_keys_follow_the_bytes_and_listings_follow_any_write(tmp_path):
    file = tmp_path / "match"
    file.write_text("one")
    content, listing, state = content_key([file]), listing_key([file]), file.stat()
    assert content_key([shutil.copy(file, tmp_path / "copy")]) == content
    while file.stat().st_ctime_ns == state.st_ctime_ns:
        file.write_text("two")
    os.utime(file, ns=(state.st_atime_ns, state.st_mtime_ns))
    assert content_key([file]) != content
    assert listing_key([file]) != listing


def test_a_place_that_cannot_be_written_is_named_by_its_target(tmp_path):
    with (
        pytest.raises(OSError, match=r"missing/page\.html"),
        staged(tmp_path / "missing/page.html", tmp_path / "missing"),
    ):
        pass


def test_only_folders_long_left_alone_are_swept(tmp_path):
    for name in ("old", "kept", "fresh"):
        (tmp_path / name).mkdir()
    for name in ("old", "kept"):
        os.utime(tmp_path / name, (0, 0))
    remove_abandoned(tmp_path, keep=tmp_path / "kept")
    assert {path.name for path in tmp_path.iterdir()} == {"kept", "fresh"}
