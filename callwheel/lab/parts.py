"""Sets up each of the lab's three parts in a folder, to be run side by side or each in a container."""

import time
from collections.abc import Iterable
from pathlib import Path

import yaml

from asterisk_conf.opening_times import opening_times
from asterisk_conf.render import render, templates
from callwheel.config import load
from callwheel.lab import cdrs, transfers
from callwheel.lab.asterisk import prepare
from callwheel.lab.install import Install
from callwheel.lab.layout import Layout
from callwheel.lab.processes import Child
from callwheel.lab.rehearsal import Data, Rehearsal

SITE_FILE = "callwheel.yaml"
SHARED_FILES = (
    "modules.conf",
    "manager.conf",
    "logger.conf",
    "rtp.conf",
    "musiconhold.conf",
    "indications.conf",
)
OWN_FILES = {
    "pbx": ("pjsip.conf", "extensions.conf", "features.conf", "res_parking.conf", "cdr_custom.conf"),
    "phones": ("pjsip.conf", "extensions.conf"),
}
EMPTY_FILES = ("acl", "ccss", "cdr", "cel", "features", "pjproject", "queues", "queuerules", "udptl")
"""Asterisk complains of each of these that is missing."""


def asterisk_files(
    role: str,
    install: Install,
    layout: Layout,
    phones: Iterable[str] = (),
    softphones: Iterable[str] = (),
    name: str = "lab",
) -> dict[str, str]:
    """`role` is pbx or phones, and `name` says which PBX."""
    node, homes = layout.pbxs[name] if role == "pbx" else layout.phones, layout.homes(phones)
    values = {"role": role, "install": install, "layout": layout, "node": node, "bind": node.bind or node.host}
    values |= {
        "phones": [one for one in homes if role == "phones" or homes[one] == name],
        "softphones": list(softphones),
    }
    values |= {"homes": homes, "peers": [other for other in layout.pbxs.values() if other is not node]}
    values |= {"cdrs": cdrs, "transfers": transfers}
    sources = {name: name for name in SHARED_FILES}
    sources |= {name: f"{role}-{name}" for name in OWN_FILES[role]}
    load_template = templates(__package__).get_template
    rendered = {name: load_template(f"{source}.j2").render(values) for name, source in sources.items()}
    return {f"{name}.conf": "" for name in EMPTY_FILES} | rendered


def write_site(path: Path, data: Data) -> None:
    path.write_text(yaml.dump(data, Dumper=yaml.CSafeDumper, sort_keys=False))


def pbx(
    install: Install, folder: Path, site_folder: Path, layout: Layout, rehearsal: Rehearsal, name: str = "lab"
) -> Child:
    files = asterisk_files("pbx", install, layout, rehearsal.accounts.values(), rehearsal.softphones.values(), name)
    site = load(site_folder / SITE_FILE)
    there = site.pbx(name)
    files |= render(there.wiring, there.directory | opening_times(site.plan, time.time()))
    return prepare("the PBX", install, folder / ("pbx" if name == "lab" else name), files)


def phones(install: Install, folder: Path, layout: Layout, rehearsal: Rehearsal) -> Child:
    files = asterisk_files("phones", install, layout, rehearsal.simulated.values(), rehearsal.softphones.values())
    return prepare("the phones", install, folder / "phones", files)
