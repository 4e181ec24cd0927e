import asyncio

from tests.program.command import callwheel
from tests.sip.test_cluster import cluster

__all__ = ["cluster"]


async def test_a_sheet_that_is_imported_on_both_routers_adds_one_person(cluster, tmp_path):
    lab = (await cluster("a")).stage
    (sheet := tmp_path / "staff.csv").write_text("id,name,number,groups\nhire,New hire,109,team\n")

    async def import_on(router):
        done = await asyncio.to_thread(callwheel, "agents", "import", sheet, "-c", router.file)
        assert (done.returncode, "1 added" in done.stdout) == (0, True), done.stderr
        return done.stdout

    await import_on(lab.router)
    await lab.ask("add_user", name="hire", role="agent", groups=[], agent="hire", password=None)
    said = await import_on(lab.standby)
    assert [user["suspended"] for user in await lab.ask("list_users")] == [False]
    assert "new person" not in said
