"""A store that is deleted, emptied or replaced; backups and restores; and users who may not write in its folder."""

import os
import shutil
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from callwheel.lab.processes import until
from callwheel.store.database import Database
from callwheel.store.place import Postgres
from callwheel.store.records import CallbackRecord
from tests.program.command import callwheel
from tests.web.conftest import Port, alone

__all__ = ["alone"]

SITE = """\
listen: {agi: "AGI", http: "HTTP"}
pbx: {main: {ami: "AMI", secret: never-shown}}
agents: {a: {number: 101}}
groups: {team: {agents: [a]}}
flows: {main: {groups: [team]}}
"""


def add_user(folder, name):
    return callwheel("user", "add", name, "--role", "wallboard", "--no-password", cwd=folder)


def users_in(store):
    with closing(Database(store)) as database:
        return sorted(user.name for user in database.read().users)


def delete_all(store):
    for path in store.parent.glob(f"{store.name}*"):
        path.unlink()


def replace_with_a_stranger(store):
    store.with_name("other").write_text("somebody else's data")
    store.with_name("other").replace(store)


MISHAPS = {
    "deleted": lambda store: store.unlink(),
    "deleted with its side files": delete_all,
    "only its log deleted": lambda store: store.with_name(f"{store.name}-wal").unlink(),
    "replaced": replace_with_a_stranger,
}


@pytest.mark.parametrize("mishap", MISHAPS)
async def test_a_store_that_vanishes_under_the_router_is_written_again_and_reported(alone, tmp_path, mishap):
    site, store = await alone(SITE), tmp_path / "callwheel.db"
    port = Port(site.file, site.layout.http, None)
    await port.add("before", "admin")
    await port.ask("list_audit")  # So that a reader has the old file open.
    MISHAPS[mishap](store)

    async def warned():
        return any("wrote the store again" in warning for warning in (await port.ask("status"))["warnings"])

    await until(warned, "a warning, though nothing is being written")
    await port.add("after", "admin")
    assert "after" in str(await port.ask("list_audit"))
    if mishap == "deleted":
        assert "FAILED  store: the store's file" in callwheel("doctor", cwd=tmp_path).stdout
    await site.router.stop(signal.SIGKILL)
    assert users_in(store) == ["after", "before"]
    strangers = [path.read_text() for path in tmp_path.glob("callwheel.db.found-*")]
    assert strangers == ["somebody else's data"] * (mishap == "replaced")


@pytest.mark.parametrize("mishap", ["emptied", "overwritten by a backup"])
async def test_no_change_is_called_done_once_the_open_store_is_overwritten(alone, tmp_path, mishap):
    site, store = await alone(SITE), tmp_path / "callwheel.db"
    callwheel("backup", "copy.db", cwd=tmp_path)
    add_user(tmp_path, "before")
    content = b"" if mishap == "emptied" else (tmp_path / "copy.db").read_bytes()
    store.write_bytes(content)
    assert "emptied or overwritten" in add_user(tmp_path, "after").stderr
    assert "Warning: the store" in callwheel("status", cwd=tmp_path).stdout
    await site.router.stop(signal.SIGTERM)
    assert store.read_bytes() == content


def test_an_empty_or_deleted_store_is_not_silently_taken_for_a_new_one(tmp_path):
    callwheel("init", cwd=tmp_path)
    add_user(tmp_path, "before")
    (store := tmp_path / "callwheel.db").write_bytes(b"")
    for words in ("serve", "calls", "backup copy.db", "doctor"):
        done = callwheel(*words.split(), cwd=tmp_path, timeout=20)
        assert (done.returncode, "is an empty file" in done.stdout + done.stderr) == (1, True)
    store.unlink()
    assert "has been deleted" in callwheel("doctor", cwd=tmp_path).stdout
    assert "had been deleted" in add_user(tmp_path, "after").stderr


def test_several_routers_need_postgresql(tmp_path):
    callwheel("init", cwd=tmp_path)
    with (tmp_path / "callwheel.yaml").open("a") as file:
        file.write("routers: [127.0.0.1:4573, 127.0.0.2:4573]\n")
        file.flush()
        assert "routers: several routers must share a store on PostgreSQL" in callwheel("check", cwd=tmp_path).stderr
        file.write("store: postgresql://127.0.0.1/callwheel\n")
    assert callwheel("check", cwd=tmp_path).returncode == 0


def request(name, outcome=None):
    ended_at = outcome and 2e9
    return CallbackRecord(name, "main", "1", f"+44770090000{name}", "", 1.9e9, 1.9e9, 0, ended_at, outcome)


def write(store, *records):
    with closing(Database(store)) as database:
        database.write(records)


def pending_in(store):
    with closing(Database(store)) as database:
        return sorted(one.id for one in database.read().callbacks if one.outcome is None)


def site_on(store, folder):
    callwheel("init", cwd=folder)
    with (folder / "callwheel.yaml").open("a") as file:
        file.write(f"store: {store.url if isinstance(store, Postgres) else store}\n")


def test_a_restore_places_only_the_callbacks_that_are_still_pending(store, tmp_path):
    site_on(store, tmp_path)
    add_user(tmp_path, "before")
    write(store, request("1"), request("2"))
    callwheel("backup", "copy.db", cwd=tmp_path)
    backup = (tmp_path / "copy.db").read_bytes()
    add_user(tmp_path, "after")
    write(store, request("1", "reached"), request("3"))
    with closing(Database(store)):
        assert "running on the store" in callwheel("restore", "copy.db", cwd=tmp_path).stderr
    done = callwheel("restore", "copy.db", cwd=tmp_path)
    assert (done.returncode, "+4477" in done.stdout) == (0, False)
    assert (users_in(store), pending_in(store)) == (["before"], ["2", "3"])
    assert (tmp_path / "copy.db").read_bytes() == backup
    [replaced] = tmp_path.glob("*.db.replaced-*[0-9]")
    assert users_in(replaced) == ["after", "before"]


def test_a_lost_machine_is_restored_from_one_backup_for_the_routers_user(tmp_path):
    (old := tmp_path / "old").mkdir()
    (new := tmp_path / "new").mkdir()
    if os.geteuid() == 0:
        os.chown(new, 61001, 61001)
    callwheel("init", cwd=old)
    write(old / "callwheel.db", request("1"))
    callwheel("backup", "../copy.db", cwd=old)
    assert "+447700900001" in callwheel("restore", "../copy.db", cwd=new).stdout
    assert (new / "callwheel.yaml").read_text() == (old / "callwheel.yaml").read_text()
    owner = new.stat().st_uid, new.stat().st_gid
    modes = {path.name: path.stat().st_mode & 0o777 for path in new.iterdir()}
    assert {(path.stat().st_uid, path.stat().st_gid) for path in new.iterdir()} == {owner}
    assert (modes["callwheel.db"], modes["callwheel.yaml"]) == (0o660, 0o640)
    assert pending_in(new / "callwheel.db") == []


def test_no_other_way_of_using_a_backup_calls_anybody_back(tmp_path):
    callwheel("init", cwd=tmp_path)
    write(tmp_path / "callwheel.db", request("1"))
    callwheel("backup", "copy.db", cwd=tmp_path)
    assert pending_in(shutil.copy(tmp_path / "copy.db", tmp_path / "by-hand.db")) == []
    with closing(sqlite3.connect(tmp_path / "callwheel.db")) as database:
        database.execute("VACUUM INTO ?", [str(tmp_path / "as-the-first-release-wrote-it.db")])
    done = callwheel("store", "copy", "moved.db", "--from", "as-the-first-release-wrote-it.db", cwd=tmp_path)
    assert ("+447700900001" in done.stdout, pending_in(tmp_path / "moved.db")) == (True, [])


def test_the_sites_file_is_replaced_only_when_asked_and_a_bad_backup_changes_nothing(tmp_path):
    callwheel("init", cwd=tmp_path)
    add_user(tmp_path, "before")
    original = (file := tmp_path / "callwheel.yaml").read_text()
    callwheel("backup", "copy.db", cwd=tmp_path)
    callwheel("backup", "bare.db", "--store-only", cwd=tmp_path)
    assert b"secret:" not in (tmp_path / "bare.db").read_bytes()
    (tmp_path / "half.db").write_bytes((tmp_path / "copy.db").read_bytes()[:20_000])
    for words in ("half.db", "callwheel.yaml", "bare.db --with-file"):
        assert "nothing was restored" in callwheel("restore", *words.split(), cwd=tmp_path).stderr
    assert not list(tmp_path.glob("*replaced*"))

    file.write_text(f"{original}# Newer.\n")
    assert "left as it is" in callwheel("restore", "copy.db", cwd=tmp_path).stdout
    file.write_text("not: [yaml")
    assert callwheel("restore", "copy.db", "--with-file", cwd=tmp_path).returncode == 0
    assert file.read_text() == original
    assert [path.read_text() for path in tmp_path.glob("callwheel.yaml.replaced-*")] == ["not: [yaml"]


async def test_commands_work_on_a_stopped_routers_store_for_one_who_may_not_write_in_its_folder(alone, tmp_path):
    """As a member of the group `callwheel`, to whom /etc/callwheel is read-only."""
    await (await alone(SITE)).router.stop(signal.SIGTERM)
    bound_by_modes = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-all"] if os.geteuid() == 0 else []
    tmp_path.chmod(0o550)
    try:
        for words in ("calls", "user add wall --role wallboard --no-password", "calls"):
            command = [*bound_by_modes, sys.executable, "-m", "callwheel", *words.split()]
            done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
            assert (done.returncode, done.stderr) == (0, "")
    finally:
        tmp_path.chmod(0o700)
    assert users_in(tmp_path / "callwheel.db") == ["wall"]
