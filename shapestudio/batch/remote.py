"""What runs inside a Dask worker. The scheduler imports this too, so it loads none of the core."""

import hashlib
import os
import pickle
import threading
from collections import OrderedDict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from shapestudio import __version__
from shapestudio.parallel import serial_algebra
from shapestudio.resources import resource

MOST_FUNCTIONS = 8
"""A client that is killed never takes its function back."""

_functions: OrderedDict[str, Callable[[Any], Any]] = OrderedDict()
_unpacking = threading.Lock()


@dataclass(frozen=True)
class OtherRelease:
    """The answer of a worker that joined late, with another version."""

    worker: str
    release: str


@dataclass(frozen=True)
class Unseen:
    """The answer of a worker for which a file is not there."""

    worker: str
    path: str


@cache
def release() -> str:
    """Names the program and its networks, which decide the results as much as a model does."""
    networks = b"".join(path.read_bytes() for path in sorted(resource(".").glob("*.onnx")))
    return f"{__version__}+{hashlib.sha256(networks).hexdigest()[:8]}"


def forget(token: str) -> None:
    _functions.pop(token, None)


def call(wanted: str, token: str, function: bytes, item: bytes, files: Sequence[str]) -> bytes | OtherRelease | Unseen:
    """`wanted` is the client's release, and `token` names the function, which is unpacked once.

    Items and results travel as bytes: Dask would give arrays other flags, for which kernels compile anew.
    """
    from distributed import get_worker

    if release() != wanted:
        return OtherRelease(get_worker().address, release())
    if unseen := [path for path in files if not os.access(path, os.R_OK)]:
        return Unseen(get_worker().address, unseen[0])
    with _unpacking:
        if (unpacked := _functions.get(token)) is None:
            unpacked = _functions[token] = pickle.loads(function)
        while len(_functions) > MOST_FUNCTIONS:
            _functions.popitem(last=False)
        argument = pickle.loads(item)
    with serial_algebra():
        return pack(unpacked(argument))


def pack(value: object) -> bytes:
    # From protocol 5 on, arrays may come back read-only or unaligned.
    return pickle.dumps(value, protocol=4)
