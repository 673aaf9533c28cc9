"""Ctrl-C and SIGTERM, held back until the run can be saved."""

import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType

_ECHO_SECONDS = 1.0  # a parent such as `timeout` sends its signal twice


class Stopped(BaseException):
    """A signal or a callback asked the run to stop, and its state is whole."""


class StopRequest:
    def __init__(self) -> None:
        self.signal: int | None = None
        self.time = 0.0
        self.error: BaseException | None = None  # what the user's callback raised

    def check(self) -> None:
        if self.signal is not None:
            raise Stopped

    def as_exception(self) -> BaseException:
        """What the caller would have got, had the request not been held back."""
        if self.error is not None:
            return self.error
        if self.signal == signal.SIGINT:
            return KeyboardInterrupt()
        return SystemExit(128 + signal.SIGTERM)


@contextmanager
def deferred_signals() -> Iterator[StopRequest]:
    """Note the first signal. A later Ctrl-C acts at once, for a run that is stuck."""
    request = StopRequest()
    if threading.current_thread() is not threading.main_thread():  # only that one gets signals
        yield request
        return
    numbers = (signal.SIGINT, signal.SIGTERM)
    previous = {number: signal.getsignal(number) or signal.SIG_DFL for number in numbers}

    def note(number: int, frame: FrameType | None) -> None:
        if request.signal is None:
            request.signal, request.time = number, time.monotonic()
        elif number == signal.SIGINT and time.monotonic() - request.time > _ECHO_SECONDS:
            raise KeyboardInterrupt

    for number in numbers:
        signal.signal(number, note)
    try:
        yield request
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
    if request.signal is not None:
        raise request.as_exception()
