"""Who may answer from a chat. It is a file, so that they can be told while the store is down."""

import hashlib
import hmac
import json
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple

from taskwarden.system.files import make_private, write_atomic
from taskwarden.text.recipients import Recipient

FILE = "paired.json"
CODE_SECONDS = 600
# None that looks like another. Ten of them are 49 bits.
_LETTERS, _LENGTH = "ABCDEFGHJKMNPQRSTVWXYZ23456789", 10


class Person(NamedTuple):
    service: str
    address: str
    account: str
    name: str
    paired_at: float

    @property
    def recipient(self) -> Recipient:
        return Recipient(self.service, self.address, self.account)

    def __str__(self) -> str:
        return f"{self.name} ({self.recipient})" if self.name else str(self.recipient)


def _read(home: str) -> dict[str, Any]:
    """A damaged file pairs nobody."""
    with suppress(OSError, ValueError, TypeError, KeyError), open(os.path.join(home, FILE), "rb") as file:
        stored = json.load(file)
        people = [Person(**person) for person in stored["people"]]
        return {"people": people, "code": str(stored["code"]), "until": float(stored["until"])}
    return {"people": [], "code": "", "until": 0}


@contextmanager
def _changing(home: str) -> Iterator[dict[str, Any]]:
    from filelock import FileLock

    make_private(home)
    with FileLock(os.path.join(home, "paired.lock")):
        yield (stored := _read(home))
        stored["people"] = [person._asdict() for person in stored["people"]]
        write_atomic(os.path.join(home, FILE), json.dumps(stored, indent=2))


def people(home: str, service: str | None = None) -> list[Person]:
    return [person for person in _read(home)["people"] if service in (None, person.service)]


def find(home: str, service: str, address: str) -> Person | None:
    return next((person for person in people(home, service) if person.address == address), None)


def new_code(home: str, now: float) -> str:
    """It replaces any earlier one. Only its hash is kept."""
    import secrets

    code = "".join(secrets.choice(_LETTERS) for _ in range(_LENGTH))
    with _changing(home) as stored:
        stored |= {"code": _hash(code), "until": now + CODE_SECONDS}
    return code


def code_is_open(home: str, now: float) -> bool:
    return _is_open(_read(home), now)


def accepts(home: str, code: str, now: float) -> bool:
    return _matches(_read(home), code, now)


def redeem(home: str, code: str, person: Person) -> bool:
    with _changing(home) as stored:
        if valid := _matches(stored, code, person.paired_at):
            others = [other for other in stored["people"] if other[:2] != person[:2]]
            stored |= {"people": [*others, person], "code": "", "until": 0}
    return valid


def remove(home: str, gone: list[Person]) -> None:
    with _changing(home) as stored:
        stored["people"] = [person for person in stored["people"] if person not in gone]


def _is_open(stored: dict[str, Any], now: float) -> bool:
    return bool(stored["code"]) and bool(0 < stored["until"] - now <= 2 * CODE_SECONDS)


def _matches(stored: dict[str, Any], code: str, now: float) -> bool:
    return _is_open(stored, now) and hmac.compare_digest(stored["code"].encode(), _hash(code).encode())


def _hash(code: str) -> str:
    import unicodedata

    letters = re.sub(r"[^A-Z0-9]", "", unicodedata.normalize("NFKC", code).upper())
    return hashlib.sha256(letters.encode()).hexdigest()
