from collections import OrderedDict
from typing import TypeVar

REMEMBERED = 5000

Value = TypeVar("Value")


class Recent(OrderedDict[str, Value]):
    """What has lately ended, so that late news does not bring it back. The oldest is forgotten."""

    def note(self, key: str, value: Value) -> None:
        self[key] = value
        if len(self) > REMEMBERED:
            self.popitem(last=False)
