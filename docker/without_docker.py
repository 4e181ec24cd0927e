"""`make containers`: builds the images with buildah and runs compose.yaml's services, with no Docker engine.

Each service gets a network namespace of its own, on a bridge in one more that stands for the host. Commands,
environment, volumes, health checks and published ports all come from `docker compose config`. It needs root.
"""

import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable
from contextlib import AsyncExitStack
from graphlib import TopologicalSorter
from pathlib import Path
from typing import Any

from callwheel.lab.processes import Child, run_until_stopped, until
from callwheel.problem import Problem

ROOT = Path(__file__).parents[1]
SUBNET = "192.0.2"
CALLS = 20
HOST = f"callwheel-{os.getpid()}"
CERTIFICATES = "/etc/ssl/certs/ca-certificates.crt"

Service = dict[str, Any]


def run(*words: object, given: str | None = None) -> str:
    done = subprocess.run(list(map(str, words)), input=given, capture_output=True, text=True, check=False)
    if done.returncode:
        raise Problem(f"{' '.join(map(str, words))} failed:\n{(done.stdout + done.stderr)[-3000:]}")
    return done.stdout.strip()


def base_image() -> str:
    """Made from this machine's Debian mirror, so that no image registry is needed."""
    name = "localhost/callwheel-base"
    if name not in run("buildah", "images", "--format", "{{.Name}}").split():
        with tempfile.TemporaryDirectory() as folder:
            run("mmdebstrap", "--variant=minbase", "trixie", f"{folder}/base.tar")
            container = run("buildah", "from", "scratch")
            run("buildah", "add", container, f"{folder}/base.tar", "/")
            run("buildah", "commit", "--rm", container, name)
    return name


def build(recipe: dict[str, Any]) -> str:
    """The build trusts the certificates that this machine does, for the sake of a package mirror."""
    image = f"localhost/callwheel-{recipe['target']}"
    print(f"Building {image}", flush=True)
    with tempfile.TemporaryDirectory() as folder:
        shutil.copy(CERTIFICATES, folder)
        Path(folder, "pip.conf").write_text("[global]\ncert = /etc/xdg/pip/ca-certificates.crt\n")
        run(
            *("buildah", "build", "--format=docker", "--target", recipe["target"], "-t", image),
            *(f"--build-arg={name}={value}" for name, value in recipe["args"].items()),
            *(
                "-v",
                f"{folder}:/etc/xdg/pip:ro",
                "-f",
                Path(recipe["context"], recipe["dockerfile"]),
                recipe["context"],
            ),
        )
    return image


def lay_network(services: dict[str, Service], undo: Callable[..., object]) -> str:
    """Returns the hosts file. Published ports are mapped from the host's loopback by NAT, where Docker has a proxy."""
    run("ip", "netns", "add", HOST)
    undo(run, "ip", "netns", "delete", HOST)
    for command in ("link set lo up", "link add br0 up type bridge", f"address add {SUBNET}.1/24 dev br0"):
        run("ip", "-n", HOST, *command.split())
    hosts, rules = ["127.0.0.1 localhost"], []
    for number, (name, service) in enumerate(services.items(), 2):
        space, address = f"{HOST}-{name}", f"{SUBNET}.{number}"
        run("ip", "netns", "add", space)
        undo(run, "ip", "netns", "delete", space)
        run("ip", "-n", HOST, *f"link add v{number} up master br0 type veth peer eth0 netns {space}".split())
        for command in ("link set lo up", "link set eth0 up", f"address add {address}/24 dev eth0"):
            run("ip", "-n", space, *command.split())
        run("ip", "-n", space, "route", "add", "default", "via", f"{SUBNET}.1")
        hosts.append(f"{address} {name}")
        for port in service.get("ports", ()):
            if port.get("host_ip") != "127.0.0.1":
                raise Problem(f"{name} publishes port {port['published']} beyond loopback")
            rules.append(
                f"ip daddr 127.0.0.1 {port['protocol']} dport {port['published']} dnat to {address}:{port['target']};"
            )
    on_host = "ip", "netns", "exec", HOST
    run(*on_host, "sh", "-c", "echo 1 > /proc/sys/net/ipv4/conf/all/route_localnet")
    outward = "chain out { type nat hook output priority -100; " + " ".join(rules) + " }"
    onward = "chain on { type nat hook postrouting priority 100; oif br0 ip saddr 127.0.0.0/8 masquerade; }"
    run(*on_host, "nft", "-f", "-", given=f"table ip nat {{\n{outward}\n{onward}\n}}\n")
    return "\n".join(hosts) + "\n"


class Container:
    def __init__(self, name: str, service: Service, image: str, folder: Path) -> None:
        self._service = service
        self.id = run("buildah", "from", "--dns=none", image)
        self.root = Path(run("buildah", "mount", self.id))
        shutil.copy(folder / "hosts", self.root / "etc/hosts")
        (self.root / "etc/resolv.conf").write_text("")
        config = json.loads(run("buildah", "inspect", "--type=image", image))["Docker"]["config"]
        for volume in config.get("Volumes") or ():  # Or buildah may mount an empty one over ours.
            run("buildah", "config", f"--volume={volume}-", self.id)
        self._enter = [
            *("nsenter", f"--net=/run/netns/{HOST}-{name}", "buildah", "run", "--no-hosts"),
            *(f"--env={key}={value}" for key, value in service.get("environment", {}).items()),
            *(f"--volume={self._source(volume, folder)}:{volume['target']}" for volume in service["volumes"]),
            *(self.id, "--"),
        ]
        self.process = Child(name, [*self._enter, *config["Entrypoint"], *service["command"]], folder / f"{name}.log")

    def _source(self, volume: dict[str, Any], folder: Path) -> Path:
        """A named volume starts as a copy of what the image has there, owner and all."""
        source = folder / str(volume["source"])
        if volume["type"] == "volume" and not source.exists():
            run("cp", "-a", f"{self.root}{volume['target']}", source)
        return source

    def execute(self, *command: str) -> str:
        return run(*self._enter, *command)

    def healthy(self) -> bool:
        self.process.check_alive()
        try:
            self.execute(*self._service["healthcheck"]["test"][1:])
        except Problem:
            return False
        return True

    async def stop(self) -> int | None:
        """SIGTERM goes to the container's own first process, below buildah's, as `docker stop` sends it."""
        if (buildah := self.process.process) and buildah.poll() is None:
            process = Path(f"/proc/{buildah.pid}")
            while "buildah" in (process / "exe").readlink().name:
                children = " ".join(path.read_text() for path in process.glob("task/*/children"))
                process = Path("/proc", children.split()[0])
            os.kill(int(process.name), signal.SIGTERM)
            try:
                await until(lambda: buildah.poll() is not None, "the container to stop", 10)
            except Problem:
                os.kill(int(process.name), signal.SIGKILL)
        return await self.process.stop(0)


async def main(compose: list[str]) -> None:
    os.environ.update(STORAGE_DRIVER="vfs", BUILDAH_ISOLATION="chroot")
    os.environ.setdefault("CALLWHEEL_CALLS", str(CALLS))
    os.environ["CALLWHEEL_BASE"] = os.environ.get("CALLWHEEL_BASE") or base_image()
    services = json.loads(
        run(*compose, "-f", ROOT / "docker/compose.yaml", "--profile=cluster", "config", "--format=json")
    )["services"]
    recipes = {service["build"]["target"]: service["build"] for service in services.values()}
    images = {target: build(recipe) for target, recipe in recipes.items()}
    async with AsyncExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="callwheel-containers-")))
        (folder / "hosts").write_text(lay_network(services, stack.callback))
        containers = {}
        for name in TopologicalSorter(
            {name: one.get("depends_on", ()) for name, one in services.items()}
        ).static_order():
            container = containers[name] = Container(
                name, services[name], images[services[name]["build"]["target"]], folder
            )
            stack.callback(run, "buildah", "rm", container.id)
            stack.push_async_callback(container.stop)
            container.process.start()
            try:
                await until(container.healthy, f"{name} to be healthy", 60)
            except Problem:
                for log in folder.glob("*.log"):
                    print(f"--- {log.stem}\n{log.read_text()[-3000:]}")
                raise
            print(f"{name} is healthy", flush=True)
        await judge_cluster(containers)
        await judge(containers, folder)


async def all_answered(phones: Child) -> bool:
    def told() -> str:
        phones.check_alive()
        return phones.log.read_text()

    await until(lambda: "An agent's target" in told(), "the phones to place their calls", 300)
    print(told())
    return "\n{0} calls: {0} answered.".format(os.environ["CALLWHEEL_CALLS"]) in told()


async def judge_cluster(containers: dict[str, Container]) -> None:
    if not await all_answered(containers["cluster"].process):
        raise Problem("The cluster did not answer every call.")
    await containers["router1"].stop()
    standby = containers["router2"].process
    await until(lambda: standby.log.read_text().count("in step with the PBX") == 2, "router2 to take over")
    print(containers["router2"].execute("callwheel", "status"))


async def judge(containers: dict[str, Container], folder: Path) -> None:
    router = containers["router"]
    probe = "import urllib.request; print(urllib.request.urlopen('http://127.0.0.1:8574/readyz').status)"
    authorities = "import ssl; print(ssl.create_default_context().cert_store_stats()['x509_ca'])"
    checks = {
        "every call was answered": await all_answered(containers["phones"].process),
        "the published port answers": run("ip", "netns", "exec", HOST, sys.executable, "-c", probe) == "200",
        "the router is not root": router.execute("id", "-u") != "0",
        "https can be verified": int(router.execute("python", "-c", authorities)) > 50,
        "the store is on the volume": (folder / "lab/callwheel.db").exists(),
    }
    print(f"The router's image holds {run('du', '-shx', router.root).split()[0]}.")
    for name in ("phones", "router", "asterisk"):
        checks[f"{name} stops cleanly on SIGTERM"] = await containers[name].stop() == 0
    for check, passed in checks.items():
        print("ok    " if passed else "FAILED", check)
    if not all(checks.values()):
        raise Problem("The containers failed their checks.")


if __name__ == "__main__":
    try:
        run_until_stopped(main(sys.argv[1:]))
    except Problem as problem:
        sys.exit(str(problem))
