"""A restore gives back no access that was taken away after the backup."""

import pytest

from callwheel.store.backups import back_up
from tests.web.centre import Centre
from tests.web.conftest import PASSWORD
from tests.web.test_leavers import command, site

NEW_PASSWORD = "another long password"


@pytest.fixture
async def centre(tmp_path, request):
    centre = Centre.for_test(tmp_path, request)
    await centre.start(site("Stayer"))
    yield centre
    await centre.stop()


async def backup_of(centre):
    await centre.parts.store.flush()
    back_up(centre.parts.site.store, backup := centre.file.with_name("copy.db"), None, lambda *_: None)
    return backup


async def lose_the_store(centre):
    store = centre.parts.site.store
    await centre.stop()
    for file in store.parent.glob(f"{store.name}*"):
        file.unlink()


async def test_what_was_taken_away_since_the_backup_stays_so(centre, store):
    for name in ("removed", "revoked", "demoted", "untouched"):
        await centre.add_user(name, "admin")
    await centre.add_user("reset", "agent", agent="101", password=PASSWORD)
    await centre.do("set_pin", agent="101", pin="4321")
    backup = await backup_of(centre)
    await centre.do("remove_user", name="removed")
    [token] = [one["id"] for one in await centre.do("list_tokens") if one["user"] == "revoked"]
    await centre.do("revoke_token", token=token)
    await centre.do("set_user", name="demoted", role="supervisor", groups=["sales"], agent=None, password=None)
    await centre.do("set_user", name="reset", role=None, groups=[], agent=None, password=NEW_PASSWORD)
    await centre.do("set_pin", agent="101", pin="8765")
    new_pin = centre.parts.pins.of("101").hash
    await centre.stop()

    said = await command(centre, "restore", backup)
    await centre.start()
    assert [await centre.status(name) for name in ("removed", "revoked", "untouched")] == [401, 401, 200]
    roles = {user["name"]: user["role"] for user in await centre.do("list_users")}
    assert roles == {"revoked": "admin", "demoted": "supervisor", "untouched": "admin", "reset": "agent"}
    assert [(await centre.log_in("reset", password)).ok for password in (PASSWORD, NEW_PASSWORD)] == [False, True]
    assert centre.parts.pins.of("101").hash == new_pin
    assert "The user removed stays removed." in said
    assert f"The token {token} of revoked stays revoked." in said


async def test_a_store_that_was_started_anew_takes_no_user_from_the_backup(centre):
    await centre.add_user("kept", "admin")
    backup = await backup_of(centre)
    await lose_the_store(centre)
    await centre.start()
    await centre.stop()

    said = await command(centre, "restore", backup)
    await centre.start()
    assert await centre.status("kept") == 200
    assert "Nothing shows what access was taken away" in said


@pytest.mark.parametrize(("leaver", "hire"), [({}, {"name": "Hire"}), ({"name": "Leaver"}, {})])
async def test_with_the_store_lost_a_name_that_has_come_or_gone_means_another_person(centre, leaver, hire):
    def held_by(holder):
        return site("Stayer") | {"agents": site("Stayer")["agents"] | {"103": {"number": 103} | holder}}

    await centre.reload(held_by(leaver))
    await centre.add_user("leaver", "agent", agent="103")
    backup = await backup_of(centre)
    await lose_the_store(centre)
    centre.write(held_by(hire))

    await command(centre, "restore", backup)
    await centre.start()
    assert await centre.status("leaver") == 401
