"""Ctrl-C and SIGTERM, held back until the step in hand is saved."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager


class Stopped(KeyboardInterrupt):
    def __init__(self, signal_number: int, step: int | None = None) -> None:
        saved = "" if step is None else f" and saved at step {step:,}"
        super().__init__(f"Stopped{saved}. The same command resumes.")
        self.exit_status = 128 + signal_number


@contextmanager
def deferred_signals() -> Iterator[list[int]]:
    """The signals received so far."""
    received: list[int] = []
    in_main = threading.current_thread() is threading.main_thread()
    numbers = (signal.SIGINT, signal.SIGTERM) if in_main else ()
    previous = {n: signal.signal(n, lambda number, _: received.append(number)) for n in numbers}
    try:
        yield received
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
