"""Finds an Asterisk to run: the machine's own, or else Debian's, unpacked into the user's cache.

Debian 12 and 13 ship no Asterisk, so 22 comes from sid and 16 from bullseye. Nothing is installed: the
program runs on the libraries that are unpacked beside it.
"""

import fcntl
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from callwheel.problem import Problem

SUITES = {"22": "sid", "16": "bullseye"}
KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"
PACKAGES = "asterisk,asterisk-modules,asterisk-config,asterisk-core-sounds-en-gsm,asterisk-moh-opsound-gsm"


@dataclass(frozen=True)
class Install:
    command: tuple[str, ...]
    modules: Path
    data: Path

    def knows(self, option: str) -> bool:
        """Whether this version's outbound registrations have the option: one that they lack is an error."""
        return option.encode() in (self.modules / "res_pjsip_outbound_registration.so").read_bytes()


def find(version: str | None = None) -> Install:
    if version is None and (own := shutil.which("asterisk", path=f"{os.environ.get('PATH')}:/usr/sbin")):
        folder = Path(own).resolve().parent
        return _look_in([folder / "usr", folder.parent, Path("/usr"), Path("/var")], (own,))
    root = unpack(version or "22")
    libraries = [*root.glob("usr/lib/*-linux-*"), *root.glob("lib/*-linux-*"), root / "usr/lib"]
    loader = next(path for folder in libraries for path in folder.glob("ld-*.so*") if not path.is_symlink())
    search = ":".join(map(str, libraries))
    return _look_in([root / "usr"], (str(loader), "--library-path", search, str(root / "usr/sbin/asterisk")))


def _look_in(prefixes: list[Path], command: tuple[str, ...]) -> Install:
    def first(*patterns: str) -> Path:
        found = (path.parent for prefix in prefixes for glob in patterns for path in prefix.glob(glob))
        if folder := next(found, None):
            return folder
        raise Problem(f"{command[-1]} has no {patterns[0]} where it is expected: try `--asterisk 22`")

    modules = first("lib*/asterisk/modules/chan_pjsip.so", "lib/*/asterisk/modules/chan_pjsip.so")
    return Install(command, modules, first("share/asterisk/documentation", "lib/asterisk/documentation"))


def unpack(version: str) -> Path:
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "callwheel"
    root = cache / f"asterisk-{version}"
    if root.exists():
        return root
    cache.mkdir(parents=True, exist_ok=True)
    with (cache / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not root.exists():
            draft = cache / "unpacking"
            shutil.rmtree(draft, ignore_errors=True)
            _extract(version, draft)
            english = draft / "usr/share/asterisk/sounds/en"
            english.unlink(missing_ok=True)
            english.symlink_to("en_US_f_Allison")
            draft.rename(root)
    return root


def _extract(version: str, folder: Path) -> None:
    if not shutil.which("mmdebstrap") or not Path(KEYRING).exists():
        raise Problem(
            "the lab needs Asterisk, or mmdebstrap to unpack Debian's: "
            "run `sudo apt-get install mmdebstrap debian-archive-keyring`"
        )
    print(f"Unpacking Debian's Asterisk {version} into {folder.parent}, this once.", file=sys.stderr)
    suite = SUITES[version]
    apt = ["apt-get", "indextargets", "--format", "$(REPO_URI)", "Origin: Debian", "Label: Debian"]
    own = subprocess.run(apt, capture_output=True, text=True, check=False).stdout.split()
    # With no mirror of Debian's among this machine's sources, mmdebstrap takes its default one.
    mirror = [f"deb {url} {suite} main" for url in os.environ.get("DEBIAN_MIRROR", "").split() or own][:1]
    # A dated snapshot of the archive is past its Valid-Until. Signatures are still checked.
    options = ["--variant=extract", "--mode=chrootless", '--aptopt=Acquire::Check-Valid-Until "false"']
    command = ["mmdebstrap", *options, f"--keyring={KEYRING}", f"--include={PACKAGES}", suite, str(folder), *mirror]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        raise Problem(
            f"Debian's Asterisk {version} could not be unpacked:\n{done.stderr[-2000:]}"
            f"If {suite} has moved, set DEBIAN_MIRROR to the address of a mirror that has it."
        )
