"""Errors that nobody expected: shown, logged, and survived."""

import logging
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from logging.handlers import RotatingFileHandler
from pathlib import Path
from types import TracebackType

from PySide6.QtCore import QStandardPaths

from shapestudio.errors import InputError
from shapestudio.gui.state.session import Notice, Session

_LOG_BYTES = 1_000_000


class _Running(Exception):
    """No fault."""


def log_path() -> Path:
    return Path(QStandardPaths.writableLocation(QStandardPaths.StandardLocation.AppLocalDataLocation)) / "errors.log"


@contextmanager
def reporting_faults(session: Session) -> Iterator[None]:
    """Qt hands an exception that leaves a slot or an event handler to `sys.excepthook`, and carries on."""

    def report(kind: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
        if isinstance(error, InputError):
            session.warn(error)
            return
        error.__suppress_context__ |= isinstance(error.__context__, _Running)
        details = "".join(traceback.format_exception(kind, error, trace))
        _log(details)
        text = f"Something went wrong in Shape Studio ({kind.__name__}: {error}). You can go on working."
        session.notified.emit(Notice("error", text, details=f"{details}\nThis is also in {log_path()}"))

    previous, sys.excepthook = sys.excepthook, report
    try:
        yield
    finally:
        sys.excepthook = previous


def with_whole_exceptions(run: Callable[[], int]) -> int:
    """Python 3.11 builds an exception such as IndexError only once it is caught, or while another is being handled.

    PySide reads it sooner if it leaves a nested event handler, and that would end the process.
    """
    try:
        raise _Running
    except _Running:
        return run()


def _log(details: str) -> None:
    # A full disk must not keep the error from being shown.
    with suppress(OSError):
        log_path().parent.mkdir(parents=True, exist_ok=True)
        handler = RotatingFileHandler(log_path(), maxBytes=_LOG_BYTES, backupCount=1, encoding="utf-8")
        handler.setFormatter(logging.Formatter("%(asctime)s %(message)s"))
        handler.emit(logging.makeLogRecord({"msg": details}))
        handler.close()
