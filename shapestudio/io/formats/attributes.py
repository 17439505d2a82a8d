"""Attributes in formats that hold only text."""

import json
import re
from typing import Any

_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def as_text(value: Any) -> str:
    return _NOT_IN_XML.sub(" ", value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))


def from_text(text: str | None, *, is_number: bool = False) -> Any:
    """Digits stay text, such as a serial number's, unless the file declares a number."""
    if (word := (text or "").strip().lower()) in ("true", "false"):
        return word == "true"
    if is_number and re.fullmatch(r"-?\d+(\.\d+)?(e[-+]?\d+)?", word):
        return float(word) if "." in word or "e" in word else int(word)
    return text or ""
