"""Who may do what, on a router that needs no PBX for it."""

import asyncio
import re
import ssl
import subprocess
import sys

import aiohttp

from callwheel.lab.processes import until
from callwheel.web import assets
from tests.program.command import callwheel
from tests.web.conftest import PASSWORD, Alone, events_of

SITE = """\
country: GB
listen: {agi: "AGI", http: "HTTP"}
pbx:
  main: {ami: "AMI", secret: never-shown}
schedules:
  office: {weekly: {mon-sun: "00:00-24:00"}}
  shared: {weekly: {mon-sun: "00:00-24:00"}}
agents:
  a: {number: 101}  # Front desk.
  b: {number: 102}
  z: {number: 109}
groups:
  ours: {agents: [a, b]}
  theirs: {agents: [z], hours: shared}
flows:
  main: {numbers: [02079460000], groups: [ours], sticky: 1d, hours: office}
  both: {groups: [ours, theirs], hours: shared}
  other: {groups: [theirs], sticky: 1d}
"""

A, S, G, W = "boss", "lead", "a", "wall"
ROUTES = {
    "GET /": (A, S, G, W),
    "GET /metrics": (A, W),
    "GET openapi.json": (A, S, G, W),
    "GET events": (A, S, G, W),
    "GET me": (A, S, G, W),
    "GET agents": (A, S, G, W),
    "GET agents/{agent}": (A, S, G),
    "POST agents/{agent}/switch": (A, S, G),
    "POST agents/{agent}/wrapup": (A, S, G),
    "POST agents/{agent}/desk": (A, S, G),
    "POST agents/{agent}/listen": (A, S),
    **dict.fromkeys(("GET groups", "GET groups/{group}", "GET flows", "GET flows/{flow}"), (A, S, W)),
    **dict.fromkeys(("GET board", "GET waiting"), (A, S, W)),
    "POST waiting/{call}/move": (A, S),
    **dict.fromkeys(("GET overrides", "PUT overrides/{schedule}"), (A, S)),
    **dict.fromkeys(("GET sticky", "PUT sticky/{caller}", "DELETE sticky/{caller}"), (A, S)),
    **dict.fromkeys(("GET callbacks", "DELETE callbacks/{callback}"), (A, S)),
    **dict.fromkeys(("GET calls", "GET calls/{call}", "GET reports/agents"), (A, S, G)),
    **dict.fromkeys(("GET reports/calls", "GET reports/unreached"), (A, S)),
    **dict.fromkeys(("GET file/{part}", "PATCH file/{part}/{name}"), (A, S)),
    **dict.fromkeys(("DELETE file/{part}/{name}", "DELETE callers/{erased}", "GET audit", "GET status"), (A,)),
    **dict.fromkeys(("POST reload", "GET reload/preview"), (A,)),
    **dict.fromkeys(("POST agents/{agent}/restore", "POST groups/{group}/restore"), (A,)),
    **dict.fromkeys(("GET why/{call}", "GET next/{number}", "POST file/{part}/{name}/preview"), (A, S)),
    "GET agents/{agent}/why": (A, S, G),
    "POST /logout": (A, S, G, W),
}
OURS = {"agent": "a", "group": "ours", "flow": "main", "schedule": "office", "part": "groups", "name": "ours"}


async def staffed(alone, port_of):
    port = await port_of(await alone(SITE))
    await port.add(S, "supervisor", ["ours"])
    await port.add(G, "agent")
    await port.add(W, "wallboard")
    return port


async def test_every_route_with_every_role(alone, port_of):
    port = await staffed(alone, port_of)
    paths = (await port.get("openapi.json"))["paths"]
    documented = {f"{method.upper()} {path[1:]}" for path, methods in paths.items() for method in methods}
    assert documented == {route for route in ROUTES if " /" not in route} - {"GET openapi.json"}
    for route, allowed in ROUTES.items():
        method, path = re.sub(r"\{(\w+)\}", lambda name: OURS.get(name[1], "0123"), route).split()
        answers = {user: await port.status(user, method, path) for user in (None, A, S, G, W)}
        assert answers.pop(None) == 401, route
        assert tuple(user for user, status in answers.items() if status != 403) == allowed, route
        assert set(answers.values()) <= {200, 403, 404, 409, 422}, route
    for path in (*assets.STATIC, "/nowhere", "/static/index.html", "/public/../static/main.js"):
        assert await port.status(None, "GET", path) == 401
    for path in (*assets.PUBLIC, "/login", "/healthz"):
        assert await port.status(None, "GET", path) == 200
    assert await port.status(None, "GET", "/readyz") == 503

    for user, method, path, body in (
        (G, "POST", "agents/b/switch", {"on": False}),
        (G, "GET", "agents/b", None),
        (G, "GET", "agents/b/why", None),
        (S, "GET", "next/other", None),
        (G, "POST", "agents/b/wrapup", {}),
        (G, "POST", "agents/b/desk", {"desk": None}),
        (S, "POST", "agents/z/listen", {}),
        (G, "GET", "calls?agent=b", None),
        (G, "GET", "events?board=true", None),
        (S, "POST", "agents/z/switch", {"on": False}),
        (S, "GET", "agents/nobody", None),
        (S, "GET", "groups/theirs", None),
        (S, "GET", "flows/other", None),
        (S, "PUT", "overrides/shared", {"is_open": False}),
        (S, "PUT", "sticky/07700900123", {"flow": "other", "agent": "z"}),
    ):
        assert await port.status(user, method, path, body) == 403, path
    await port.call(A, "PUT", "sticky/07700900123", {"flow": "other", "agent": "z"})
    assert [len((await port.get("sticky", user))["rows"]) for user in (A, S)] == [1, 0]
    assert [[one["id"] for one in await port.get("agents", user)] for user in (S, G)] == [["a", "b"], ["a"]]
    assert [row["agent"] for row in (await port.get("reports/agents", G))["rows"]] == ["a"]


async def test_an_edit_is_checked_literal_and_only_an_admins_may_change_what_is_dialled(alone, port_of):
    port = await staffed(alone, port_of)
    before = port.file.read_text()
    for part, name, changes in (
        ("agents", "a", {"dial": "PJSIP/09098790000@trunk"}),
        ("agents", "a", {"number": "09098790000"}),
        ("agents", "a", {"<<": {"dial": "PJSIP/1@trunk"}}),
        ("agents", "z", {"name": "Not ours"}),
        ("agents", "new", {"name": "Nobody"}),
        ("groups", "ours", {"supervisors": ["a"]}),
        ("flows", "main", {"on_connect": "anything"}),
        ("flows", "main", {"then": {"timeout": {"goto": "out,09098790000,1"}}}),
        ("flows", "main", {"groups": ["theirs"]}),
        ("flows", "both", {"ring": "5s"}),
        ("groups", "ours", {"agents": ["a", "b", {"agent": " z"}]}),
        ("groups", "ours", {"hours": "shared"}),
        ("agents", "a", {"capacity": 2}),
    ):
        await port.edit(S, part, name, 403, **changes)
    assert "there is no agent y" in (await port.edit(S, "groups", "ours", 422, agents=["a", "y"]))["error"]
    await port.edit(A, "agents", "a", 422, name="one\ndial: PJSIP/1@trunk")
    assert port.file.read_text() == before

    stale = {"version": (await port.get("file/agents"))["version"], "changes": {"name": "Late"}}
    name = '${HOME} "x", dial: y} # *z'
    await port.edit(S, "agents", "a", name=name)
    await port.call(A, "PATCH", "file/agents/a", stale, 409)
    assert (await port.get("agents/a"))["name"] == name
    assert [line for line in port.file.read_text().splitlines() if line not in before] == [
        r'  a: {number: 101, name: "${HOME} \"x\", dial: y} # *z"}  # Front desk.'
    ]
    await port.call(A, "DELETE", f"file/agents/b?version={(await port.get('file/agents'))['version']}")
    assert (await port.get("groups/ours"))["ring"] == ["a"]
    trail = (await port.get("audit"))["rows"]
    assert [(row["who"], row["action"]) for row in trail[:2]] == [(A, "delete"), (S, "edit")]
    assert trail[1]["details"]["changes"] == {"name": name}
    assert PASSWORD not in str(trail)


async def test_logins_cookies_forgery_guessing_and_revoking(alone, port_of):
    site = await alone(SITE)
    port = await port_of(site)
    right = {"name": "Boss", "password": PASSWORD}
    assert await port.status(None, "POST", "/login", data=str(right).replace("'", '"')) == 415
    async with port.request(None, "POST", "/login", json=right) as response:
        [cookie] = response.cookies.values()
        assert (cookie["httponly"], cookie["samesite"]) == (True, "Lax")
        assert response.headers["Content-Security-Policy"].startswith("default-src 'none'; script-src 'self';")
    session = {"Cookie": f"{cookie.key}={cookie.value}"}
    await site.router.stop()
    await site.start()
    async with port.request(None, "GET", "/", session) as response:
        token = {"X-CSRF-Token": re.search('"csrf-token" content="(.*)"', await response.text())[1]}
    switch = None, "POST", "agents/a/switch", {"on": False}
    assert await port.status(*switch, headers=session) == 403
    assert await port.status(*switch, headers=session | token) == 200
    await port.ask("set_user", name="boss", role=None, groups=[], agent=None, password=PASSWORD)
    assert await port.status(*switch, headers=session | token) == 401

    guesses = [port.status(None, "POST", "/login", right | {"password": str(guess)}) for guess in range(8)]
    assert sorted(await asyncio.gather(*guesses)) == [401] * 5 + [429] * 3
    assert await port.status(None, "POST", "/login", right) == 429

    stored = b"".join(path.read_bytes() for path in site.file.parent.glob("callwheel.db*"))
    assert port.tokens["boss"].encode() not in stored
    assert b"$argon2id$" in stored
    async with port.request("boss", "GET", "events") as response:
        reading = asyncio.create_task(events_of(response, events := []))
        await until(lambda: events, "the stream to begin")
        assert callwheel("token", "revoke", port.tokens["boss"], "-c", site.file).returncode == 0
        await asyncio.wait_for(reading, 15)
    assert await port.status("boss", "GET", "me") == 401


async def test_tls_and_a_user_made_before_the_router_ever_ran(tmp_path):
    site = Alone(tmp_path, SITE.replace('"HTTP"}', '"HTTP", tls: {cert: cert.pem, key: key.pem}}'))
    assert "cert.pem and" in callwheel("check", cwd=tmp_path).stderr

    def renew():
        options = f"req -x509 -newkey ed25519 -nodes -subj /CN=router -addext subjectAltName=IP:{site.layout.http.host}"
        subprocess.run(
            ["openssl", *options.split(), "-keyout", "key.pem", "-out", "cert.pem"], cwd=tmp_path, check=True
        )
        return ssl.create_default_context(cafile=tmp_path / "cert.pem")

    renew()
    assert "at least 10" in callwheel("user", "add", "boss", "--role", "admin", cwd=tmp_path, input="short\n").stderr
    assert callwheel("user", "add", "boss", "--role", "admin", cwd=tmp_path, input=f"{PASSWORD}\n").returncode == 0
    try:
        await site.start()
        trusting = renew()
        assert callwheel("reload", cwd=tmp_path).returncode == 0
        url, login = f"https://{site.layout.http}/login", {"name": "boss", "password": PASSWORD}
        async with aiohttp.request("POST", url, json=login, ssl=trusting) as response:
            assert [cookie["secure"] for cookie in response.cookies.values()] == [True]
    finally:
        await site.router.stop()


async def test_schemathesis_finds_no_server_error_and_no_answer_off_its_schema(alone, port_of, tmp_path):
    port = await port_of(await alone(SITE))
    values = "".join(f'"path.{name}" = "{value}"\n' for name, value in OURS.items() if name != "name")
    (tmp_path / "schemathesis.toml").write_text(f"[parameters]\n{values}")
    checks = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"
    run = await asyncio.create_subprocess_exec(
        *(sys.executable, "-m", "schemathesis.cli", "run", f"{port.url}/api/v1/openapi.json", "--checks", checks),
        *("-H", f"Authorization: Bearer {port.tokens['boss']}", "--exclude-path", "/events"),
        *("--phases", "coverage,fuzzing", "--max-examples", "10", "--seed", "1", "--suppress-health-check", "all"),
        cwd=tmp_path,
        stdout=subprocess.PIPE,
    )
    said = (await run.communicate())[0].decode()
    assert run.returncode == 0, said
    assert int(re.search(r"(\d+) generated", said)[1]) > 300
