"""The site's YAML file: read, checked, and turned into what the router runs on."""

from pathlib import Path

from callwheel.config.crosschecks import crosscheck
from callwheel.config.document import Document
from callwheel.config.schema import File
from callwheel.config.site import Site, build


def load(path: Path) -> Site:
    """Raises a Problem that lists every mistake."""
    document = Document(path)
    return build(document.validate(File, crosscheck), path)
