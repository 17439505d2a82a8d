"""Handing freed memory back to the system. glibc keeps the most that each thread ever needed, unless it is asked."""

import ctypes
import sys


def release_freed_memory() -> None:
    """Does nothing where the C library has no such call."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(ctypes.c_size_t(0))
