"""The frames of Feishu's long connection: one small protobuf message, which may be a fragment of an event."""

from collections.abc import Iterator
from typing import NamedTuple

from taskwarden.notify.http import number_at

CONTROL, DATA = 0, 1
# The numbers of the fields. A header is a message of its own, with a key (1) and a value (2).
_SEQ_ID, _LOG_ID, _SERVICE, _METHOD, _HEADER, _PAYLOAD = 1, 2, 3, 4, 5, 8
_VARINT, _SIZED = 0, 2
_FIXED_SIZES = {1: 8, 5: 4}
_MAX_FRAGMENTS = 64
_MAX_UNFINISHED = 8


class FeishuFrame(NamedTuple):
    method: int
    headers: dict[str, str]
    payload: bytes
    # Every other field, and the method, as they came: an acknowledgement is the frame with another payload.
    envelope: bytes

    @classmethod
    def new(cls, service: int, method: int, headers: dict[str, str], payload: bytes = b"") -> "FeishuFrame":
        required = {_SEQ_ID: 0, _LOG_ID: 0, _SERVICE: service, _METHOD: method}
        envelope = b"".join(_varint(number << 3) + _varint(value) for number, value in required.items())
        return cls(method, headers, payload, envelope)

    @classmethod
    def decode(cls, data: bytes) -> "FeishuFrame":
        """Raises ValueError."""
        method, headers, payload, envelope = CONTROL, {}, b"", []
        for number, value, whole in _fields(data):
            if number == _HEADER and isinstance(value, bytes):
                pair = {key: text.decode() for key, text, _ in _fields(value) if isinstance(text, bytes)}
                headers[pair.get(1, "")] = pair.get(2, "")
            elif number == _PAYLOAD and isinstance(value, bytes):
                payload = value
            else:
                envelope.append(whole)
                if number == _METHOD and isinstance(value, int):
                    method = value
        return cls(method, headers, payload, b"".join(envelope))

    def encode(self) -> bytes:
        pairs = (_sized(1, key.encode()) + _sized(2, value.encode()) for key, value in self.headers.items())
        headers = b"".join(_sized(_HEADER, pair) for pair in pairs)
        return self.envelope + headers + (_sized(_PAYLOAD, self.payload) if self.payload else b"")


class FeishuFragments:
    """Joins the frames of large events, in whichever order they come."""

    def __init__(self) -> None:
        self._unfinished: dict[tuple[str, int], dict[int, bytes]] = {}

    def join(self, frame: FeishuFrame) -> bytes | None:
        """The whole payload, if this frame completes it."""
        count, place = number_at(frame.headers, "sum"), number_at(frame.headers, "seq")
        if count <= 1:
            return frame.payload
        if not place < count <= _MAX_FRAGMENTS:
            return None
        key = frame.headers.get("message_id", ""), count
        parts = self._unfinished.pop(key, {}) | {place: frame.payload}
        if len(parts) == count:
            return b"".join(parts[place] for place in range(count))
        self._unfinished[key] = parts
        if len(self._unfinished) > _MAX_UNFINISHED:
            del self._unfinished[next(iter(self._unfinished))]
        return None


def _fields(data: bytes) -> Iterator[tuple[int, int | bytes, bytes]]:
    """Each field's number, its value, and all of its bytes."""
    at = 0
    while at < len(data):
        start = at
        tag, at = _read_varint(data, at)
        number, kind = divmod(tag, 8)
        if kind == _VARINT:
            value, at = _read_varint(data, at)
            yield number, value, data[start:at]
            continue
        size, at = _read_varint(data, at) if kind == _SIZED else (_FIXED_SIZES.get(kind, len(data)), at)
        if (at := at + size) > len(data):
            raise ValueError("a field is cut short, or of an unknown kind")
        yield number, data[at - size : at], data[start:at]


def _read_varint(data: bytes, at: int) -> tuple[int, int]:
    value = 0
    for count, byte in enumerate(data[at : at + 10]):
        value |= (byte & 0x7F) << 7 * count
        if byte < 0x80:
            return value, at + count + 1
    raise ValueError("a number does not end")


def _varint(value: int) -> bytes:
    data = bytearray()
    while value >= 0x80:
        data.append(value & 0x7F | 0x80)
        value >>= 7
    return bytes([*data, value])


def _sized(number: int, value: bytes) -> bytes:
    return _varint(number << 3 | _SIZED) + _varint(len(value)) + value
