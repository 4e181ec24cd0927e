import asyncio

import aiohttp
import psycopg

from tests.program.command import callwheel
from tests.sip.test_cluster import cluster

__all__ = ["cluster"]

PASSWORD, PIN = "a password that is in no other test", "86420975"


async def test_what_is_typed_on_a_standby_is_never_seen_by_postgresql(cluster, postgres):
    async def log_every_statement(lab, _stack):
        with psycopg.connect(lab.layout.store, autocommit=True) as connection:
            connection.execute(f"ALTER DATABASE {connection.info.dbname} SET log_statement = 'mod'")

    lab = (await cluster("a", log_every_statement)).stage

    async def on_the_standby(words, typed=None):
        done = await asyncio.to_thread(callwheel, *words.split(), "-c", lab.standby.file, input=typed)
        assert done.returncode == 0, done.stderr
        return done.stdout

    await on_the_standby("user add standbys-admin --role admin", PASSWORD)
    await on_the_standby("agent pin a", PIN)
    await lab.replace_leader()  # The next leader has another key.
    lab.standby.start()
    await lab.until_standing_by()
    token = (await on_the_standby("token add standbys-admin")).split()[0]

    async with aiohttp.ClientSession(f"http://{lab.router.layout.http}") as web:
        by_token = await web.get("/api/v1/me", headers={"Authorization": f"Bearer {token}"})
        by_password = await web.post("/login", json={"name": "standbys-admin", "password": PASSWORD})
        assert (by_token.status, by_password.ok) == (200, True)
    with psycopg.connect(lab.layout.store, autocommit=True) as connection:
        connection.execute("CHECKPOINT")
        [table] = connection.execute("SELECT pg_relation_filepath('errands')").fetchone()
    files = postgres.child.log, postgres.folder / "data" / table, *(postgres.folder / "data/pg_wal").glob("0*")
    seen = b"".join(path.read_bytes() for path in files)
    assert b"INSERT INTO errands" in seen
    assert [secret for secret in (PASSWORD, PIN, token) if secret.encode() in seen] == []
