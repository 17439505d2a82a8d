"""From the bytes of a DXF file to its entities, as CAD programs and hand-written exporters save them."""

import io
import logging
import re
from codecs import BOM_UTF8
from pathlib import Path
from typing import Any

from shapestudio.io.files import MEGABYTE, read_bytes
from shapestudio.io.formats.records import BadRecordError

MAX_DXF_BYTES = 20 * MEGABYTE
_DECIMAL_COMMA = re.compile(rb"^( *(?:[1-5]\d|2[123]0)\r?\n *[-+]?\d+),(?=\d)", re.MULTILINE)
"""After the group code of a coordinate, a length or an angle. The parser would drop the decimals."""
_POLYLINE_START = re.compile(rb"^LWPOLYLINE\r?\n", re.MULTILINE)
_VERSION = re.compile(rb"(\$ACADVER\r?\n *1\r?\n)(AC\d+)")
_VERSION_2000 = b"AC1015"

# What else it mends in a file is nothing that the user could act on.
logging.getLogger("ezdxf").addHandler(logging.NullHandler())


def parse_dxf(path: Path) -> tuple[Any, tuple[str, ...]]:
    """The document, and notes. On a damaged file the parser raises many types of exception."""
    import ezdxf.recover
    from ezdxf.audit import AuditError

    data = read_bytes(path, MAX_DXF_BYTES)
    if data.startswith(b"AC10"):
        raise BadRecordError("is a DWG file; save it as DXF")
    if data.startswith(b"AutoCAD Binary DXF"):
        return ezdxf.readfile(path), ()
    if (start := data.find(b"\nENTITIES")) >= 0 and data.find(b"ENDSEC", start) < 0:
        raise BadRecordError("is cut short in the middle of its entities")
    data = _DECIMAL_COMMA.sub(rb"\1.", data.removeprefix(BOM_UTF8).lstrip())
    if _POLYLINE_START.search(data):
        data = _with_readable_polylines(data)
    document, audit = ezdxf.recover.read(io.BytesIO(data))
    guessed = sum(one.code == AuditError.INVALID_FLOATING_POINT_VALUE for one in (*audit.errors, *audit.fixes))
    return document, (f"numbers that are damaged were read as far as they go ({guessed:,})",) * bool(guessed)


def _with_readable_polylines(data: bytes) -> bytes:
    """OpenSCAD and small exporters put them in a version that is older than they are, or leave out their markers."""
    if b"AcDbPolyline" not in data:
        data = _POLYLINE_START.sub(rb"\g<0>100\nAcDbEntity\n100\nAcDbPolyline\n", data)
    data, is_named = _VERSION.subn(lambda found: found[1] + max(found[2], _VERSION_2000), data, 1)
    return data if is_named else b"0\nSECTION\n2\nHEADER\n9\n$ACADVER\n1\n%b\n0\nENDSEC\n%b" % (_VERSION_2000, data)
