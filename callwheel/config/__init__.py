"""The site's YAML file: read, checked, and turned into what the router runs on."""

from collections.abc import Mapping
from pathlib import Path

from callwheel.config.crosschecks import crosscheck
from callwheel.config.document import Document
from callwheel.config.schema import File
from callwheel.config.site import Site, build
from callwheel.config.tls import context_of
from callwheel.problem import Problem


def load(path: Path, content: bytes | None = None) -> Site:
    """Raises a Problem that lists every mistake."""
    document = Document(path, content)
    return build(document.validate(File, crosscheck), path)


def load_in_place_of(fixed: Mapping[str, object], path: Path, content: bytes | None = None) -> Site:
    """For a running router, whose site has these `fixed` values."""
    site = load(path, content)
    if changed := [key for key, was in fixed.items() if was != site.fixed[key]]:
        raise Problem(f"{' and '.join(changed)} cannot change at a reload: restart the router")
    if fixed and site.tls:
        context_of(*site.tls)
    return site
