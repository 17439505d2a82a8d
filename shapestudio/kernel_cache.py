"""numba's disk cache, made quick to load and harmless when it is damaged.

All that we use of numba's private interface is here. Where that has changed, a kernel loses only these gains.
"""

import hashlib
import pickle
from contextlib import suppress
from typing import Any


def guard_cache(dispatcher: Any) -> None:
    with suppress(AttributeError):
        cache = dispatcher._cache
        dispatcher._cache = _ForgivingCache(cache)
        cache._cache_file = _CheckedFiles(cache._cache_file)


class _Wrapper:
    def __init__(self, inner: Any) -> None:
        self._inner = inner

    def __getattr__(self, name: str) -> Any:
        return getattr(self._inner, name)


class _ForgivingCache(_Wrapper):
    """Whatever cannot be loaded is compiled, and whatever cannot be saved still runs."""

    def load_overload(self, *arguments: Any, **options: Any) -> Any:
        with suppress(Exception):
            from numba.core.runtime import rtsys

            # numba's own way first sets up its whole compiler, which takes longer than detecting in ten images.
            rtsys.initialize(arguments[1])
            return self._inner._load_overload(*arguments, **options)
        with suppress(Exception):
            return self._inner.load_overload(*arguments, **options)
        with suppress(Exception):
            self._inner.flush()  # A damaged index would also prevent saving.
        return None

    def save_overload(self, *arguments: Any, **options: Any) -> None:
        with suppress(Exception):
            self._inner.save_overload(*arguments, **options)


class _CheckedFiles(_Wrapper):
    """Damaged machine code would end the process, so it is stored with its digest."""

    def save(self, key: object, data: object) -> None:
        from numba.core.serialize import dumps

        packed = dumps(data)
        self._inner.save(key, (_digest(key, packed), packed))

    def load(self, key: object) -> Any:
        stored = self._inner.load(key)
        return pickle.loads(stored[1]) if stored and len(stored) == 2 and stored[0] == _digest(key, stored[1]) else None


def _digest(key: object, packed: bytes) -> bytes:
    return hashlib.sha256(str(key).encode() + packed).digest()
