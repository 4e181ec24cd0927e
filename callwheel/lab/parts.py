"""Sets up each of the lab's three parts in a folder, to be run side by side or each in a container."""

from pathlib import Path

import yaml

from asterisk_conf.render import render
from callwheel.config import load
from callwheel.lab.asterisk import prepare
from callwheel.lab.install import Install
from callwheel.lab.layout import Layout, asterisk_files
from callwheel.lab.processes import Child
from callwheel.lab.rehearsal import Data, Rehearsal

SITE_FILE = "callwheel.yaml"


def write_site(path: Path, data: Data) -> None:
    path.write_text(yaml.dump(data, Dumper=yaml.CSafeDumper, sort_keys=False))


def pbx(install: Install, folder: Path, site_folder: Path, layout: Layout, rehearsal: Rehearsal) -> Child:
    files = asterisk_files("pbx", layout, rehearsal.accounts.values(), rehearsal.softphones.values())
    return prepare("the PBX", install, folder / "pbx", files | render(load(site_folder / SITE_FILE).wiring))


def phones(install: Install, folder: Path, layout: Layout, rehearsal: Rehearsal) -> Child:
    files = asterisk_files("phones", layout, rehearsal.simulated.values(), rehearsal.softphones.values())
    return prepare("the phones", install, folder / "phones", files)
