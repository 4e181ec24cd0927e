"""The files that commands write. Both kinds hold the AMI secret, so others may not read them."""

import grp
import os
import secrets
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from importlib.resources import files
from pathlib import Path

from callwheel.problem import Problem


def write_starter(path: Path, kind: str = "starter") -> None:
    text = (files("callwheel") / f"config/{kind}.yaml").read_text()
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with open(path, "x", opener=lambda name, flags: os.open(name, flags, 0o640)) as file:
            file.write(text.replace("FRESH_SECRET", secrets.token_hex(16)))
    except FileExistsError:
        raise Problem(f"{path} exists already, and was left as it is: name another with -c") from None
    except OSError as error:
        raise Problem(f"{path} cannot be written: {error.strerror}") from None
    give_to_owner_of(path.parent, path, "callwheel")


def restore_site_file(path: Path, content: bytes, earlier: Path | None) -> None:
    """A file that is there already is renamed to `earlier`, and the new one gets its owner."""
    try:
        with tempfile.NamedTemporaryFile(dir=path.parent, delete=False) as file:
            file.write(content)
        draft = Path(file.name)
        draft.chmod(path.stat().st_mode if earlier else 0o640)
        give_to_owner_of(path if earlier else path.parent, draft, "callwheel")
        if earlier:
            path.rename(earlier)
        draft.rename(path)
    except OSError as error:
        raise Problem(f"{path} cannot be written: {error.strerror}") from None


def write_for_asterisk(folder: Path, contents: Mapping[str, str]) -> str:
    """Each file appears whole, since Asterisk may reload at any moment. Returns whose they are."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for name, text in contents.items():
            with tempfile.NamedTemporaryFile("w", dir=folder, delete=False, encoding="utf-8") as file:
                file.write(text)
            draft = Path(file.name)
            draft.chmod(0o640)
            give_to_owner_of(next(filter(Path.exists, (folder / "manager.conf", folder))), draft, "asterisk")
            draft.replace(folder / name)
    except OSError as error:
        raise Problem(f"cannot write to {folder}: {error.strerror}") from None
    try:
        return f"{(folder / name).owner()}:{(folder / name).group()}"
    except KeyError:  # In a container, which does not know the host's users.
        return "the owner and group of manager.conf"


def give_to_owner_of(model: Path, path: Path, readers: str) -> None:
    """Written by root, it must still be readable by the program that it is for, which has a group of its name."""
    owner = model.stat()
    with suppress(PermissionError, KeyError):
        os.chown(path, owner.st_uid, owner.st_gid)
        if owner.st_gid == 0:
            os.chown(path, -1, grp.getgrnam(readers).gr_gid)
