"""A form that is sent twice, as by a double click, acts once."""

import secrets
import threading
from collections.abc import Callable
from typing import Generic, TypeVar

Made = TypeVar("Made")
_REMEMBERED = 200


def new_ticket() -> str:
    return secrets.token_hex(8)


class Once(Generic[Made]):
    def __init__(self) -> None:
        self._made: dict[str, Made] = {}
        self._lock = threading.Lock()

    def make(self, form: dict[str, list[str]], make: Callable[[], Made]) -> Made:
        """The same answers from the same page, known by its `ticket`, get what they got before."""
        if "ticket" not in form:
            return make()
        sent = repr(form)
        with self._lock:
            if sent not in self._made:
                self._made = dict([*self._made.items(), (sent, make())][-_REMEMBERED:])
            return self._made[sent]
