"""A flow's numbers: single ones and ranges, with their labels."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from asterisk_conf.directory import WIDEST_RANGE
from callwheel.config import values
from callwheel.spelling import spell, spellings


class Numbers(NamedTuple):
    first: str
    last: str

    def spelt(self, country: str | None) -> "Numbers":
        return Numbers(*(spell(country, number) or number for number in self))

    def overlaps(self, other: "Numbers") -> bool:
        return len(self.first) == len(other.first) and self.first <= other.last and other.first <= self.last

    def patterns(self, country: str | None) -> Iterator[str]:
        """Each spelling of each block of the range, with an X for each digit that varies, as the hunt looks them up."""
        width = len(self.first.lstrip("+"))
        start, end = int(self.first), int(self.last)
        while start <= end:
            varying = max(
                size
                for size in range(min(WIDEST_RANGE, width) + 1)
                if start % 10**size == 0 and start + 10**size <= end + 1
            )
            for text in spellings(country, f"{'+' * self.first.startswith('+')}{start:0{width}}"):
                yield text[: len(text) - varying] + "X" * varying
            start += 10**varying


def numbers(text: str) -> Numbers:
    if re.fullmatch(r"\+?[0-9]{10,}\s*-\s*\+?[0-9]+", text):
        raise ValueError(
            f"write a range with two dots and both ends in full, as in 02079460100..02079460199: not {text}"
        )
    ends = [values.number(part.strip()) for part in text.split("..", 1)]
    first, last = ends[0], ends[-1]
    if len(first) != len(last) or first.startswith("+") != last.startswith("+"):
        raise ValueError(f"write both ends of {text} in full and alike, as in 02079460100..02079460199")
    if not 0 <= int(last) - int(first) < 10**WIDEST_RANGE:
        raise ValueError(f"a range runs upwards, over at most {10**WIDEST_RANGE:,} numbers")
    return Numbers(first, last)
