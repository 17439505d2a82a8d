"""Text, JSON, XML and CSV: parsed within limits, and written so that text stays text."""

import codecs
import csv
import io
import json
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, SubElement, TreeBuilder, indent, tostring
from xml.parsers import expat

from shapestudio.errors import InputError
from shapestudio.io.files import MEGABYTE, read_bytes

MAX_DOCUMENT_BYTES = 512 * MEGABYTE
MAX_XML_DEPTH = 100
MAX_XML_ENTITY_LENGTH = 200
_XML_ENCODING = re.compile(rb"""\s*<\?xml[^>]*encoding\s*=\s*["'](?!utf)([\w.-]+)""", re.IGNORECASE)


def read_text(path: Path) -> str:
    with _parsing(path, "text"):
        return _decoded(read_bytes(path, MAX_DOCUMENT_BYTES))


def read_lines(path: Path) -> list[tuple[int, str]]:
    """The lines that are not blank, stripped, each with its number."""
    return [(number, line.strip()) for number, line in enumerate(read_text(path).splitlines(), 1) if line.strip()]


def read_json(path: Path) -> Any:
    # This parser accepts NaN, so one such record can be skipped while the others are kept.
    with _parsing(path, "JSON"):
        return json.loads(read_bytes(path, MAX_DOCUMENT_BYTES))


def read_xml(path: Path, max_bytes: int = MAX_DOCUMENT_BYTES) -> Element:
    """The root element. Names keep their prefixes, and nothing outside the file is read."""
    builder, parser, depth = TreeBuilder(), expat.ParserCreate(), 0

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal depth
        depth += 1
        if depth > MAX_XML_DEPTH:
            raise InputError(f"{path}: elements are nested deeper than the limit of {MAX_XML_DEPTH}")
        builder.start(tag, attributes)

    def end(tag: str) -> None:
        nonlocal depth
        depth -= 1
        builder.end(tag)

    def declare_entity(name: str, is_parameter: bool, value: str | None, *origin: str | None) -> None:
        # Illustrator abbreviates its namespaces with short plain entities. Other kinds can expand without bound.
        if is_parameter or value is None or "&" in value or len(value) > MAX_XML_ENTITY_LENGTH:
            raise InputError(f"{path}: the XML entity {name!r} is external, nested or too long")

    parser.buffer_text = True
    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.CharacterDataHandler, parser.EntityDeclHandler = builder.data, declare_entity
    with _parsing(path, "XML"):
        content = read_bytes(path, max_bytes)
        # expat knows no encoding of several bytes a character, such as GB2312 or Shift JIS.
        declared = _XML_ENCODING.match(content)
        parser.Parse((content.decode(declared[1].decode()) if declared else _decoded(content)).lstrip(), True)
        return builder.close()


def add_children(parent: Element, /, **children: object) -> None:
    for tag, value in children.items():
        SubElement(parent, tag).text = str(value)


def xml_bytes(root: Element) -> bytes:
    indent(root)
    return tostring(root, encoding="utf-8", xml_declaration=True) + b"\n"


def csv_bytes(rows: Iterable[Iterable[object]]) -> bytes:
    buffer = io.StringIO()
    csv.writer(buffer).writerows(map(_not_a_formula, row) for row in rows)
    # Excel takes a file without a byte-order mark to be in the system's old code page.
    return buffer.getvalue().encode("utf-8-sig")


def _decoded(content: bytes) -> str:
    text = content.decode("utf-16" if content.startswith((codecs.BOM_LE, codecs.BOM_BE)) else "utf-8-sig")
    if "\0" in text:  # UTF-16 without its mark.
        raise UnicodeError
    return text


def _not_a_formula(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@")) else cell


@contextmanager
def _parsing(path: Path, kind: str) -> Iterator[None]:
    try:
        yield
    except UnicodeError as error:
        raise InputError(f"{path}: is not UTF-8, or not in the encoding that it declares; save it as UTF-8") from error
    except (ValueError, LookupError, expat.ExpatError) as error:
        raise InputError(f"{path}: is not valid {kind}: {error}") from error
    except RecursionError as error:
        raise InputError(f"{path}: is nested too deeply") from error
    except MemoryError as error:
        raise InputError(f"{path}: does not fit in the free memory") from error
