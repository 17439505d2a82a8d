"""A mark at the end of an output, by which a later run tells it from a user's own file."""

import hashlib
import re
import struct
import zlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple
from urllib.parse import quote, unquote

_MARK = re.compile(rb"Shape Studio (\w+) \(([^ ()]*)\) ([0-9a-f]{16})")
_TAIL_BYTES = 16_384
"""The end of a file in which its mark lies, however long the path in it."""


@dataclass(frozen=True)
class Stamp:
    command: str
    source: str = ""
    """What it was made from, as a path from the output's folder."""


DRAW = Stamp("draw")
"""Of a plot, a shape or a film, as opposed to a photograph."""


class _Room(NamedTuple):
    """Where a kind of file takes a remark."""

    ending: bytes
    """What follows the remark."""
    wrap: Callable[[bytes], bytes]


def _png_text(mark: bytes) -> bytes:
    chunk = b"tEXtSoftware\0" + mark
    return struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))


_ROOMS = (
    _Room(b"}\n", lambda mark: b',"written_by":"%s"' % mark),
    _Room(b"}]\n", lambda mark: b',"written_by":"%s"' % mark),
    _Room(b"</annotations>\n", lambda mark: b"  <!-- %s -->\n" % mark),
    _Room(b"\0\0\0\0IEND\xaeB`\x82", _png_text),
    _Room(b";", lambda mark: b"!\xfe%c%s\0" % (len(mark), mark)),  # A GIF's comment.
)


def stamped(content: bytes | Iterable[bytes], stamp: Stamp | None) -> Iterator[bytes]:
    """The pieces of a JSON, CVAT, PNG or GIF file with the mark. Other files have no room for one, and stay."""
    digest, held = hashlib.sha256(), b""
    for piece in [content] if isinstance(content, bytes) else content:
        held += piece
        done, held = held[:-16], held[-16:]
        digest.update(done)
        yield done
    room = next((room for room in _ROOMS if held.endswith(room.ending)), None)
    if stamp is None or room is None:
        yield held
        return
    digest.update(held)
    # Two hyphens would end an XML comment.
    source = quote(stamp.source, errors="surrogateescape").replace("--", "%2D%2D")
    yield held.removesuffix(room.ending) + room.wrap(_mark(stamp.command, source, digest.hexdigest())) + room.ending


def read_stamp(content: bytes) -> Stamp | None:
    """None if the file has no mark, or has been changed since it got it."""
    room = next((room for room in _ROOMS if content.endswith(room.ending)), None)
    found = _MARK.search(content[-_TAIL_BYTES:])
    if room is None or found is None or not content.endswith(tail := room.wrap(found[0]) + room.ending):
        return None
    digest = hashlib.sha256(memoryview(content)[: -len(tail)])
    digest.update(room.ending)
    command, source = found[1].decode(), found[2].decode(errors="replace")
    is_whole = found[0] == _mark(command, source, digest.hexdigest())
    return Stamp(command, unquote(source, errors="surrogateescape")) if is_whole else None


def _mark(command: str, source: str, digest: str) -> bytes:
    return f"Shape Studio {command} ({source}) {digest[:16]}".encode()
