"""Runs a function in a helper process, so that a codec that aborts takes only that process down.

Helpers are started when first needed and then kept. Each ends when its input closes, so none
outlives the program. `multiprocessing` is avoided because it runs the main script again.
"""

import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import IO, TypeVar, cast

from sonopinion.errors import InvalidInputError

Result = TypeVar("Result")

TIME_LIMIT_SECONDS = 60.0
_MEMORY_LIMIT_BYTES = 2 * 2**30
_MOST_AT_ONCE = 4

_slots = threading.Semaphore(_MOST_AT_ONCE)
_idle: list["subprocess.Popen[bytes]"] = []
if sys.platform != "win32":
    os.register_at_fork(after_in_child=_idle.clear)


def isolated(function: Callable[..., Result], *arguments: object) -> Result:
    with _slots:
        helper = _take_helper()
        requests, replies = cast(IO[bytes], helper.stdin), cast(IO[bytes], helper.stdout)
        deadline = threading.Timer(TIME_LIMIT_SECONDS, helper.kill)
        deadline.start()
        try:
            pickle.dump((function, arguments), requests)
            requests.flush()
            result, failure = pickle.load(replies)
        except (EOFError, BrokenPipeError, pickle.UnpicklingError):
            _end(helper)
            raise InvalidInputError("the file is damaged: decoding it crashed or hung") from None
        finally:
            deadline.cancel()
        _idle.append(helper)
    if failure is not None:
        raise ValueError(failure)
    return cast(Result, result)


def _take_helper() -> "subprocess.Popen[bytes]":
    with suppress(IndexError):
        while (helper := _idle.pop()).poll() is not None:
            _end(helper)
        return helper
    return subprocess.Popen(
        [sys.executable, "-P", "-m", __name__],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env=os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"},
    )


def _end(helper: "subprocess.Popen[bytes]") -> None:
    with suppress(BrokenPipeError), helper:  # leaving the block closes its pipes and reaps it
        helper.kill()


def _serve() -> None:
    if sys.platform == "linux":
        import resource

        resource.setrlimit(resource.RLIMIT_DATA, (_MEMORY_LIMIT_BYTES, _MEMORY_LIMIT_BYTES))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # a core file would hold the image
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # codecs print their complaints
    requests = os.fdopen(0, "rb")
    while requests.peek(1):
        function, arguments = pickle.load(requests)
        reply: tuple[object, str | None]
        try:
            reply = function(*arguments), None
        except Exception as error:
            reply = None, str(error) or type(error).__name__
        pickle.dump(reply, replies)
        replies.flush()


if __name__ == "__main__":
    _serve()
