"""A Dask cluster as a pool. A function, with its models, goes to each worker once; a task carries only its item."""

import logging
import os
import pickle
import secrets
import time
import warnings
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from itertools import count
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
KILLS_WORKERS = "ended every worker that tried it; they may need more memory"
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
        self,
        function: Callable[[T], R],
        items: Iterable[T],
        files: Callable[[T], Iterable[Path]],
        failed: Callable[[T, str], R] | None = None,
    ) -> Generator[R, None, None]:
        with self._failures():
            self.wait_for_threads()
            self._check_releases()
            with closing(_Batch(self, function, files, failed)) as batch:
                # Asked after each result, so that workers that join are given work.
                yield from in_order(batch.submit, items, lambda: self.workers or _TASKS_PER_THREAD * self._threads())

    def locate(self, path: Path) -> Path:
        return path.absolute()

    def wait_for_threads(self) -> dict[str, int]:
        """Those of each worker, as soon as there is one."""
        deadline = time.monotonic() + WORKER_SECONDS
        while not (threads := self.client.nthreads()):
            if time.monotonic() > deadline:
                raise InputError(f"{self.address}: the scheduler has had no workers for {WORKER_SECONDS:g} seconds")
            time.sleep(_POLL_SECONDS)
        return threads

    def _threads(self) -> int:
        return max(1, sum(self.client.nthreads().values()))

    def _check_releases(self) -> None:
        """A worker that dies meanwhile is passed over."""
        try:
            self.client.run_on_scheduler(remote.release)
        except (ImportError, AttributeError) as error:
            self.check_release("the scheduler", error)
        for worker, answer in self.client.run(remote.release, on_error="return").items():
            if not isinstance(answer, OSError):
                self.check_release(f"the worker {worker}", answer)

    def check_release(self, who: str, theirs: object) -> None:
        if theirs != release():
            has = f"it has {theirs}" if isinstance(theirs, str) else _first_line(theirs)
            raise InputError(f"{self.address}: {who} needs Shape Studio {release()} installed ({has})")

    @contextmanager
    def _failures(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            if isinstance(error, CancelledError | CommClosedError | ConnectionError) or self.client.status != "running":
                raise InputError(f"{self.address}: the connection to the scheduler was lost") from error
            raise


class _Batch:
    """One function's calls. It travels as a task on which they depend, so the scheduler gives it to any new worker."""

    def __init__(
        self,
        cluster: Cluster,
        function: Callable[[Any], Any],
        files: Callable[[Any], Iterable[Path]],
        failed: Callable[[Any, str], Any] | None,
    ) -> None:
        self._cluster, self._files, self._failed = cluster, files, failed
        self._token, self._numbers = secrets.token_hex(16), count()
        self._packed = remote.pack(function)
        self._function = self._send_function()
        self._under_way: set[Any] = set()

    def submit(self, item: Any) -> "_Call":
        future = self._start(item)
        self._under_way.add(future)
        return _Call(partial(self._result, item, future), partial(self._drop, future))

    def close(self) -> None:
        self._function.release()
        if self._cluster.client.status == "running":
            with suppress(OSError):
                self._cluster.client.run(remote.forget, self._token, on_error="ignore")

    def _send_function(self) -> Any:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")  # Large models are sent only once.
            return self._cluster.client.submit(bytes, self._packed, pure=False)

    def _start(self, item: Any, worker: str | None = None) -> Any:
        if self._function.status == "error":  # It was on its way when workers died.
            self._function = self._send_function()
        # A file that is missing here too is the function's to report, as it would be without a cluster.
        present = [str(path) for path in self._files(item) if os.access(path, os.R_OK)]
        arguments = release(), self._token, self._function, remote.pack(item), present
        # Tasks that share a name wait at the scheduler for whichever worker is free.
        key = f"shapestudio-{self._token}", next(self._numbers)
        return self._cluster.client.submit(remote.call, *arguments, key=key, workers=worker)

    def _drop(self, future: Any) -> None:
        """The scheduler forgets a task that nobody waits for."""
        self._under_way.discard(future)
        future.release()

    def _result(self, item: Any, future: Any) -> Any:
        try:
            answer = self._answer(future)
        except KilledWorker:
            answer = self._answer_alone(item)
        finally:
            self._drop(future)
        if isinstance(answer, remote.OtherRelease):
            self._cluster.check_release(f"the worker {answer.worker}", answer.release)
        if isinstance(answer, remote.Unseen):
            raise InputError(
                f"{answer.path}: the worker {answer.worker} cannot see this file; "
                "every worker needs the images at the same path"
            )
        if answer is not None:
            return pickle.loads(answer)
        if self._failed is None:
            raise InputError(f"{self._cluster.address}: one task {KILLS_WORKERS}")
        return self._failed(item, KILLS_WORKERS)

    def _answer_alone(self, item: Any) -> Any:
        """The scheduler blames all that a dying worker held. Only what kills one by itself is guilty, and gets None."""
        for other in self._under_way:
            with suppress(KilledWorker):
                self._answer(other)
        threads = self._cluster.wait_for_threads()
        worker = max(threads, key=threads.__getitem__)
        future = self._start(item, worker)
        try:
            return self._answer(future, worker)
        except KilledWorker:
            return None
        finally:
            future.release()

    def _answer(self, future: Any, only_worker: str | None = None) -> Any:
        """None if the only worker that may run it is gone."""
        while True:
            try:
                return future.result(_POLL_SECONDS)
            except TimeoutError:
                if future.status == "error":
                    raise
            if only_worker is None:
                self._cluster.wait_for_threads()
            elif only_worker not in self._cluster.client.nthreads():
                return None


@dataclass(frozen=True)
class _Call:
    result: Callable[[], Any]
    cancel: Callable[[], object]


def _first_line(error: object) -> str:
    return str(error).partition("\n")[0]
