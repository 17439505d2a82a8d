"""Large images that may be deep. Decoding one takes seconds, and three times the memory of its result."""

import math
import threading
from collections.abc import Callable, Hashable

import numpy as np

from shapestudio.io.images.header import ImageHeader

LARGE_PIXELS = 50_000_000
"""More than most cameras give."""

_decoding = threading.Lock()
_last: dict[Hashable, np.ndarray] = {}


def is_large(header: ImageHeader) -> bool:
    return not header.plain and math.prod(header.size) > LARGE_PIXELS


def shared(identity: Hashable, decode: Callable[[], np.ndarray]) -> np.ndarray:
    """One is decoded at a time, and the last is kept, so that all who read it hold one read-only copy."""
    with _decoding:
        if identity not in _last:
            _last.clear()
            _last[identity] = decode()
            _last[identity].flags.writeable = False
        return _last[identity]
