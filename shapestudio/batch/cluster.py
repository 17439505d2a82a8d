"""A Dask cluster as a pool. A function, with its models, goes to each worker once; a task carries only its item."""

import logging
import os
import pickle
import secrets
import time
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, TypeVar

from distributed import Client, KilledWorker
from distributed.comm import CommClosedError

from shapestudio.batch import remote
from shapestudio.batch.remote import release
from shapestudio.errors import InputError
from shapestudio.parallel import in_order

T = TypeVar("T")
R = TypeVar("R")

CONNECT_SECONDS = 5.0
WORKER_SECONDS = 60.0
"""How long a cluster may be without workers."""
_POLL_SECONDS = 0.5
_TASKS_PER_THREAD = 6
"""Enough to keep the workers busy while results travel, and while one slow image holds up the order."""


class _Client(Client):
    def start(self, **options: Any) -> None:
        """Dask leaves a client that failed to connect to the garbage collector, which can deadlock the next one."""
        with ExitStack() as on_failure:
            on_failure.callback(self.close)
            super().start(**options)
            on_failure.pop_all()


@contextmanager
def connect(address: str, workers: int = 0) -> Iterator["Cluster"]:
    if not address.strip():
        raise InputError("the scheduler's address is empty; it looks like tcp://host:8786")
    with ExitStack() as stack:
        # Dask logs a traceback for each failure that is reported here in one line.
        log = logging.getLogger("distributed")
        stack.callback(log.setLevel, log.level)
        log.setLevel(logging.CRITICAL + 1)
        try:
            client = stack.enter_context(_Client(address, timeout=CONNECT_SECONDS, set_as_default=False))
        except (OSError, ValueError, TypeError, RuntimeError) as error:
            raise InputError(f"{address}: no Dask scheduler answers there ({_first_line(error)})") from error
        yield Cluster(client, address, workers)


@dataclass(frozen=True)
class Cluster:
    is_remote: ClassVar[bool] = True
    client: Any
    address: str
    workers: int = 0
    """The most items at a time; with 0, all the cluster's threads are used."""

    def map(
        self, function: Callable[[T], R], items: Iterable[T], files: Callable[[T], Iterable[Path]]
    ) -> Generator[R, None, None]:
        token, packed = secrets.token_hex(16), remote.pack(function)

        def submit(item: T) -> _Call:
            # A file that is missing here too is the function's to report, as it would be without a cluster.
            present = [str(path) for path in files(item) if os.access(path, os.R_OK)]
            return _Call(self, token, packed, remote.pack(item), present)

        with self._failures():
            window = self.workers or _TASKS_PER_THREAD * self.wait_for_threads()
            self._check_scheduler()
            try:
                self.prepare(token, packed)
                yield from in_order(submit, items, window)
            finally:
                if self.client.status == "running":
                    with suppress(OSError):
                        self.client.run(remote.forget, token, on_error="ignore")

    def locate(self, path: Path) -> Path:
        return path.absolute()

    def wait_for_threads(self) -> int:
        deadline = time.monotonic() + WORKER_SECONDS
        while not (threads := sum(self.client.nthreads().values())):
            if time.monotonic() > deadline:
                raise InputError(f"{self.address}: the scheduler has had no workers for {WORKER_SECONDS:g} seconds")
            time.sleep(_POLL_SECONDS)
        return threads

    def prepare(self, token: str, function: bytes, workers: list[str] | None = None) -> None:
        """A worker that dies meanwhile is passed over, since the scheduler gives its tasks to the others."""
        for worker, answer in self.client.run(remote.release, workers=workers, on_error="return").items():
            if not isinstance(answer, OSError):
                self._check_release(f"the worker {worker}", answer)
        self.client.run(remote.keep, token, function, workers=workers, on_error="ignore")

    def _check_scheduler(self) -> None:
        try:
            self.client.run_on_scheduler(remote.release)
        except (ImportError, AttributeError) as error:
            self._check_release("the scheduler", error)

    def _check_release(self, who: str, theirs: object) -> None:
        if theirs != release():
            has = f"it has {theirs}" if isinstance(theirs, str) else _first_line(theirs)
            raise InputError(f"{self.address}: {who} needs Shape Studio {release()} installed ({has})")

    @contextmanager
    def _failures(self) -> Iterator[None]:
        try:
            yield
        except KilledWorker as error:
            raise InputError(
                f"{self.address}: one task ended several workers in a row; give them more memory"
            ) from error
        except Exception as error:
            if isinstance(error, CancelledError | CommClosedError | ConnectionError) or self.client.status != "running":
                raise InputError(f"{self.address}: the connection to the scheduler was lost") from error
            raise


class _Call:
    """One item on its way."""

    def __init__(self, cluster: Cluster, token: str, function: bytes, item: bytes, files: list[str]) -> None:
        self._cluster, self._token, self._function, self._item, self._files = cluster, token, function, item, files
        self._submit()

    def result(self) -> Any:
        while isinstance(answer := self._answer(), remote.Unprepared):
            self._cluster.prepare(self._token, self._function, [answer.worker])
            self._submit()
        if isinstance(answer, remote.Unseen):
            raise InputError(
                f"{answer.path}: the worker {answer.worker} cannot see this file; "
                "every worker needs the images at the same path"
            )
        return pickle.loads(answer)

    def cancel(self) -> None:
        """The scheduler drops a task that nobody waits for."""
        self._future.release()

    def _submit(self) -> None:
        self._future = self._cluster.client.submit(remote.call, self._token, self._item, self._files, pure=False)

    def _answer(self) -> Any:
        while True:
            try:
                return self._future.result(_POLL_SECONDS)
            except TimeoutError:
                if self._future.status == "error":
                    raise
                self._cluster.wait_for_threads()


def _first_line(error: object) -> str:
    return str(error).partition("\n")[0]
