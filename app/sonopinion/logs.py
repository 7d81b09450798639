"""Structured logs that hold no patient identifiers or file names.

Our own messages are written to be safe. An exception's message may quote a file name or a row's
values, and a library's may quote anything, so of those only the kind and the place are logged.
"""

import json
import logging
import sys
import threading
import traceback
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import UTC, datetime
from types import MappingProxyType
from typing import Any

from sonopinion.settings import Settings

_log = logging.getLogger(__name__)
_context: ContextVar[Mapping[str, object]] = ContextVar("log", default=MappingProxyType({}))

_QUOTABLE_LOGGERS = ("sonopinion.", "uvicorn.error")
_STANDARD_FIELDS = {*vars(logging.makeLogRecord({})), "message", "asctime", "color_message"}


def configure(settings: Settings) -> None:
    """Send every log line, warning and thread's traceback of this process to standard error."""
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(JsonFormatter() if settings.log_format == "json" else TextFormatter())
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.getLogger("sonopinion").setLevel(settings.log_level.upper())
    # A line that can't be written (a full disk) would otherwise be printed with its arguments.
    logging.raiseExceptions = False
    warnings.showwarning = _log_warning
    threading.excepthook = _log_thread_error


@contextmanager
def context(**fields: object) -> Iterator[None]:
    """Add these fields to every line that is logged inside the block."""
    token = _context.set({**_context.get(), **fields})
    try:
        yield
    finally:
        _context.reset(token)


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return json.dumps(_fields(record), default=str)


class TextFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        fields = _fields(record)
        del fields["logger"]
        errors = fields.pop("errors", [])
        words = [fields.pop(name) for name in ("time", "level", "message")]
        words += [f"{name}={value}" for name, value in fields.items()]
        lines = [" ".join(words)]
        for error in errors:
            lines.append(f"  {error['type']}")
            lines += [f"    {frame}" for frame in error["stack"]]
        return "\n".join(lines)


def _fields(record: logging.LogRecord) -> dict[str, Any]:
    fields: dict[str, Any] = {
        "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
        "level": record.levelname.lower(),
        "logger": record.name,
    }
    if record.name.startswith(_QUOTABLE_LOGGERS):
        fields["message"] = record.getMessage().strip()
        fields |= {key: value for key, value in vars(record).items() if key not in _STANDARD_FIELDS}
    else:
        fields["message"] = "A library's message was withheld"
        fields["source"] = f"{record.name}:{record.lineno}"
    fields |= _context.get()
    if record.exc_info and record.exc_info[1]:
        fields["errors"] = [_describe(error) for error in _causes(record.exc_info[1])]
    return fields


def _causes(error: BaseException | None) -> list[BaseException]:
    chain: list[BaseException] = []
    while error is not None and error not in chain:
        chain.append(error)
        error = error.__cause__ or error.__context__
    return chain


def _describe(error: BaseException) -> dict[str, Any]:
    kind = f"{type(error).__module__}.{type(error).__qualname__}".removeprefix("builtins.")
    if isinstance(error, OSError) and error.errno:
        kind += f" (errno {error.errno})"
    stack = [
        f"{frame.f_globals.get('__name__')}.{frame.f_code.co_name}:{line}"
        for frame, line in traceback.walk_tb(error.__traceback__)
    ]
    return {"type": kind, "stack": stack}


def _log_warning(
    message: Warning | str,
    category: type[Warning],
    filename: str,
    lineno: int,
    file: object = None,
    line: str | None = None,
) -> None:
    _log.warning(category.__name__, extra={"source": f"{filename}:{lineno}"})


def _log_thread_error(failure: threading.ExceptHookArgs) -> None:
    _log.error("A thread ended with an error", exc_info=failure.exc_value)
