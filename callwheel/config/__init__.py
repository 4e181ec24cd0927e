"""The site's YAML file: read, checked, and turned into what the router runs on."""

import json
from collections.abc import Mapping
from dataclasses import replace
from hashlib import blake2b
from pathlib import Path

from callwheel.config.as_written import agents_as_written, settings_as_written
from callwheel.config.crosschecks import crosscheck
from callwheel.config.document import Document
from callwheel.config.raw import Raw, without_services
from callwheel.config.schema import File
from callwheel.config.site import Site, build
from callwheel.config.tls import context_of
from callwheel.problem import Problem


def load(path: Path, content: bytes | None = None) -> Site:
    """Raises a Problem that lists every mistake."""
    document = Document(path, content)
    site = build(document.validate(File, crosscheck), path, _digest(document.data), document.content)
    return replace(
        site, agents_as_written=agents_as_written(document.data), as_written=settings_as_written(document.data)
    )


def load_without_services(path: Path, content: bytes | None = None) -> Site:
    """For what needs no PBX, such as a report or a backup from cron, and so none of their secrets."""
    document = Document(path, content)
    document.data = without_services(document.data, ("listen", "routers", "webhooks", "lookup"))
    return build(document.validate(File, crosscheck), path, "", b"")


def _digest(data: Raw) -> str:
    """Of all but the comments, the layout and the addresses, which may differ from one machine to the next."""
    pbxs = {
        name: {key: pbx[key] for key in pbx.keys() - {"ami", "tls_ca", "secret"}} for name, pbx in data["pbx"].items()
    }
    shared = {key: data[key] for key in data.keys() - {"listen", "store"}} | {"pbx": pbxs}
    return blake2b(json.dumps(shared, sort_keys=True).encode(), digest_size=4).hexdigest()


def load_in_place_of(fixed: Mapping[str, object], path: Path, content: bytes | None = None) -> Site:
    """For a running router, whose site has these `fixed` values."""
    site = load(path, content)
    if changed := [key for key, was in fixed.items() if was != site.fixed[key]]:
        raise Problem(f"{' and '.join(changed)} cannot change at a reload: restart the router")
    if fixed and site.tls:
        context_of(*site.tls)
    return site
