"""`callwheel import-queues`: a queues.conf as a Callwheel file."""

from pathlib import Path

from callwheel.importing import conf, members, writing
from callwheel.importing.queues import Importer


def import_queues(file: Path, rules: Path | None, shown: Path | None) -> str:
    notes: list[str] = []
    sections = conf.read(file, notes)
    rules = rules or file.with_name("queuerules.conf")
    importer = Importer(conf.read(rules, notes) if rules.exists() else {}, notes)
    importer.take(sections, members.dynamic(conf.text_of(shown), shown) if shown else None)
    return writing.write(importer, file.name)
