"""The files that commands write. Both kinds hold the AMI secret, so others may not read them."""

import os
import secrets
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from importlib.resources import files
from pathlib import Path

from callwheel.problem import Problem


def write_starter(path: Path) -> None:
    text = (files("callwheel") / "config/starter.yaml").read_text()
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with open(path, "x", opener=lambda name, flags: os.open(name, flags, 0o640)) as file:
            file.write(text.replace("FRESH_SECRET", secrets.token_hex(16)))
    except FileExistsError:
        raise Problem(f"{path} exists already, and was left as it is: name another with -c") from None
    except OSError as error:
        raise Problem(f"{path} cannot be written: {error.strerror}") from None
    _give_to_folders_owner(path)


def write_for_asterisk(folder: Path, contents: Mapping[str, str]) -> None:
    """Each file appears whole, since Asterisk may reload at any moment."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for name, text in contents.items():
            with tempfile.NamedTemporaryFile("w", dir=folder, delete=False, encoding="utf-8") as file:
                file.write(text)
            draft = Path(file.name)
            draft.chmod(0o640)
            _give_to_folders_owner(draft)
            draft.replace(folder / name)
    except OSError as error:
        raise Problem(f"cannot write to {folder}: {error.strerror}") from None


def _give_to_folders_owner(path: Path) -> None:
    """Written by root into /etc/asterisk, it must still be readable by the user that Asterisk runs as."""
    folder = path.parent.stat()
    with suppress(PermissionError):
        os.chown(path, folder.st_uid, folder.st_gid)
