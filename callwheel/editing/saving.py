"""An edit is checked before it is written, is written whole or not at all, and never overwrites somebody else's."""

import fcntl
import os
import re
import tempfile
from collections.abc import Callable, Mapping
from contextlib import ExitStack, suppress
from hashlib import blake2b
from pathlib import Path

from callwheel import config
from callwheel.config.document import Document
from callwheel.config.mistakes import Mistakes
from callwheel.config.raw import Raw
from callwheel.config.site import Site
from callwheel.editing.splicing import splice
from callwheel.problem import Conflict, Problem

Edit = Callable[[Raw], Raw]

CHANGED = "the file has been changed since you opened it, so nothing was saved: look at it again"


def version_of(content: bytes) -> str:
    return blake2b(content, digest_size=6).hexdigest()


def require_keys(document: Document) -> None:
    if not isinstance(document.data, dict):
        raise Conflict(
            "the file must have keys and values, but holds only a list or a single value, so nothing was saved: "
            "an admin must mend it, and run `callwheel check`"
        )


def draft(document: Document, path: Path, edit: Edit, fixed: Mapping[str, object] = {}) -> tuple[bytes, Site]:
    """What the file would be."""
    require_keys(document)
    wanted = edit(document.data)
    try:
        content = splice(document.content, document.data, wanted)
        written = Document(path, content).data
    except (Problem, UnicodeError):
        written = None
    if written != wanted:
        raise Problem(
            "this cannot be written without changing something else, as when an anchor shares the entry or the text "
            "has a character that YAML forbids: nothing was saved, so edit the file by hand"
        )
    try:
        return content, config.load_in_place_of(fixed, path, content)
    except Problem as problem:  # The draft's lines are not those of any file.
        text = re.sub(rf"(?m)^{re.escape(str(path))}:\d+: ", "", str(problem))
        raise Mistakes(text, problem.mistakes if isinstance(problem, Mistakes) else ()) from None


def save(path: Path, edit: Edit, version: str | None = None, fixed: Mapping[str, object] = {}) -> Site:
    document = Document(path)
    if version not in (None, version_of(document.content)):
        raise Conflict(CHANGED)
    content, site = draft(document, path, edit, fixed)
    write(path, document.content, content)
    return site


def write(path: Path, expected: bytes, content: bytes) -> None:
    if content != expected:
        try:
            _replace(path.resolve(), expected, content)
        except OSError as error:
            raise Problem(f"{path} cannot be replaced, so nothing was saved: {error.strerror}") from None


def _replace(path: Path, expected: bytes, content: bytes) -> None:
    with ExitStack() as stack:
        folder = os.open(path.parent, os.O_RDONLY)
        stack.callback(os.close, folder)
        fcntl.flock(folder, fcntl.LOCK_EX)
        current = stack.enter_context(path.open("r+b"))  # One that we may not write is meant to be left alone.
        new = stack.enter_context(tempfile.NamedTemporaryFile(dir=path.parent, prefix=".callwheel-", delete=False))
        stack.callback(Path(new.name).unlink, missing_ok=True)
        was = os.fstat(current.fileno())
        for owner in ((-1, was.st_gid), (was.st_uid, -1)):
            with suppress(PermissionError):
                os.fchown(new.fileno(), *owner)
        os.fchmod(new.fileno(), was.st_mode)
        new.write(content)
        new.flush()
        os.fsync(new)
        if path.read_bytes() != expected:
            raise Conflict(CHANGED)
        Path(new.name).replace(path)
        os.fsync(folder)
