"""A backup that is older than a leaver's removal must not give the leaver the new hire's place."""

import pytest

from callwheel.store.backups import back_up
from tests.web.test_leavers import SECOND, answered, by_reloads, centre, command, site, with_a_past

__all__ = ["centre"]


async def backed_up(centre):
    await with_a_past(centre)
    await centre.parts.store.flush()
    backup = centre.file.with_name("copy.db")
    back_up(centre.parts.site.store, backup, centre.file.read_bytes(), lambda *_: None)
    return backup


async def restore(centre, backup, *options, old_store="kept"):
    await centre.stop()
    if old_store != "kept":
        for path in centre.file.parent.glob("store.db*"):
            path.unlink()
    if old_store == "begun anew":
        await centre.start()
        await centre.stop()
    said = await command(centre, "restore", backup, *options)
    await centre.start()
    return said


@pytest.mark.parametrize("old_store", ["kept", "lost", "begun anew"])
async def test_a_restore_keeps_a_leaver_apart_from_the_new_hire(centre, old_store):
    backup = await backed_up(centre)
    await by_reloads(centre)
    said = await restore(centre, backup, old_store=old_store)
    assert await centre.status("leaver") == 401
    assert "The agent 101 (Leaver) of the backup is not the one in the file" in said
    assert centre.call(SECOND).talk()
    assert (await answered(centre)).items() >= {"101~1": ("Leaver", 1), "101": ("Hire", 1)}.items()
    await centre.do("restore_agent", agent="101")
    assert await centre.status("leaver") == 200


async def test_a_restore_keeps_a_supervisor_from_a_group_that_was_made_again(centre, store):
    backup = await backed_up(centre)
    await centre.reload(site("Leaver", "other"))
    await centre.reload(site("Leaver"))
    await restore(centre, backup)
    assert (await centre.do("me", "lead"))["groups"] == []
    assert await centre.status("leaver") == 200


async def renamed(centre):
    await centre.reload(site("Married name"))


async def removed_and_restored(centre):
    await by_reloads(centre)
    await centre.do("restore_agent", agent="101")


@pytest.mark.parametrize(
    ("since", "options"), [(renamed, ()), (removed_and_restored, ()), (by_reloads, ("--with-file",))]
)
async def test_a_restore_leaves_alone_somebody_who_is_in_the_file(centre, since, options):
    backup = await backed_up(centre)
    await since(centre)
    assert "suspended" not in await restore(centre, backup, *options)
    assert await centre.status("leaver") == 200
