"""Errors that nobody expected: shown, logged, and survived."""

import logging
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from logging.handlers import RotatingFileHandler
from pathlib import Path
from types import TracebackType

from PySide6.QtCore import QStandardPaths

from shapestudio.errors import InputError
from shapestudio.gui.state.session import Notice, Session

_LOG_BYTES = 1_000_000


def log_path() -> Path:
    return Path(QStandardPaths.writableLocation(QStandardPaths.StandardLocation.AppLocalDataLocation)) / "errors.log"


@contextmanager
def reporting_faults(session: Session) -> Iterator[None]:
    """Qt hands an exception that leaves a slot or an event handler to `sys.excepthook`, and carries on."""

    def report(kind: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
        if isinstance(error, InputError):
            session.warn(error)
            return
        details = "".join(traceback.format_exception(kind, error, trace))
        _log(details)
        text = f"Something went wrong in Shape Studio ({kind.__name__}: {error}). You can go on working."
        session.notified.emit(Notice("error", text, details=f"{details}\nThis is also in {log_path()}"))

    previous, sys.excepthook = sys.excepthook, report
    try:
        yield
    finally:
        sys.excepthook = previous


def _log(details: str) -> None:
    # A full disk must not keep the error from being shown.
    with suppress(OSError):
        log_path().parent.mkdir(parents=True, exist_ok=True)
        handler = RotatingFileHandler(log_path(), maxBytes=_LOG_BYTES, backupCount=1, encoding="utf-8")
        handler.setFormatter(logging.Formatter("%(asctime)s %(message)s"))
        handler.emit(logging.makeLogRecord({"msg": details}))
        handler.close()
