"""Edits to the version of the file that a router runs on, which is not always the one on disk.

Somebody may have edited the file by hand and not reloaded it yet. An edit is then made twice: to the version in use,
which goes live, and to the file on disk, where the hand edits stay and wait for a reload.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from callwheel.config.document import Document
from callwheel.config.raw import Raw, section
from callwheel.config.site import Site
from callwheel.editing import entries, saving
from callwheel.editing.differences import differences
from callwheel.problem import Conflict, Problem

CLASH = (
    "the file has edits by hand that are not in use yet, and {}, so nothing was saved: an admin must finish those "
    "edits and run `callwheel reload`, or undo them"
)


class Saved(NamedTuple):
    site: Site
    patch: entries.Patch
    changes: list[str]
    """For the audit trail."""
    hand_edits_wait: bool


def _on_disk(path: Path) -> Document:
    try:
        document = Document(path)
    except Problem:  # Its message may quote what is not the saver's to see.
        raise Conflict("the file cannot be read just now: an admin can see why with `callwheel check`") from None
    saving.require_keys(document)
    return document


def _version(running: bytes, on_disk: bytes) -> str:
    """It changes when the file is written, and when it is reloaded."""
    return saving.version_of(running if running == on_disk else running + b"\0" + on_disk)


def _in_use(path: Path, running: bytes, on_disk: Document) -> Document:
    """The file on disk, unless it differs in more than its comments and layout."""
    document = on_disk if on_disk.content == running else Document(path, running)
    return on_disk if document.data == on_disk.data else document


def read_section(path: Path, running: bytes, part: str) -> tuple[str, Raw]:
    on_disk = _on_disk(path)
    return _version(running, on_disk.content), section(_in_use(path, running, on_disk).data.get(part))


def _beside_hand_edits(path: Path, on_disk: Document, in_use: Raw, patch: entries.Patch) -> bytes:
    by_hand = entries.patch_between(in_use, section(on_disk.data))
    if any(by_hand[part].keys() & changed.keys() for part, changed in patch.items()):
        raise Conflict(CLASH.format("they change the same entry"))
    try:
        return saving.draft(on_disk, path, lambda data: entries.patched(patch, data))[0]
    except Problem:
        raise Conflict(CLASH.format("with them the file would not pass `callwheel check`")) from None


def save(path: Path, running: bytes, edit: saving.Edit, version: str | None, fixed: Mapping[str, object]) -> Saved:
    on_disk = _on_disk(path)
    if version not in (None, _version(running, on_disk.content)):
        raise Conflict(saving.CHANGED)
    in_use = _in_use(path, running, on_disk)
    edited = edit(in_use.data)
    content, site = saving.draft(in_use, path, lambda _: edited, fixed)
    patch, hand_edits_wait = entries.patch_between(in_use.data, edited), in_use is not on_disk
    if hand_edits_wait:
        content = _beside_hand_edits(path, on_disk, in_use.data, patch)
    saving.write(path, on_disk.content, content)
    return Saved(site, patch, list(differences(in_use.data, edited, for_trail=True)), hand_edits_wait)
