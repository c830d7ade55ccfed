"""Ctrl-C. A terminal sends it to every process of a command, and Python raises it wherever it happens to be."""

import _thread
import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_INTERRUPTED = 130


@contextmanager
def ending_quietly() -> Iterator[None]:
    """Around a whole program. The first Ctrl-C lets it tidy up, and a second one ends it at once."""
    if signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        yield
        return

    def interrupt(*_: object) -> None:
        signal.signal(signal.SIGINT, _exit_at_once)
        raise KeyboardInterrupt

    def repeat_if_lost(lost: "sys.UnraisableHookArgs") -> None:
        """Python cannot raise out of a finaliser or a compiler's callback, and would go on."""
        if isinstance(lost.exc_value, KeyboardInterrupt):
            signal.signal(signal.SIGINT, interrupt)
            threading.Timer(0.05, _thread.interrupt_main).start()
        elif signal.getsignal(signal.SIGINT) is interrupt:
            sys.__unraisablehook__(lost)

    signal.signal(signal.SIGINT, interrupt)
    sys.unraisablehook = repeat_if_lost
    try:
        yield
    except (KeyboardInterrupt, Exception):
        # A library that is interrupted while it loads raises an error of its own.
        if signal.getsignal(signal.SIGINT) is interrupt:
            raise
        sys.exit(_INTERRUPTED)
    finally:
        signal.signal(signal.SIGINT, _exit_at_once)


def _exit_at_once(*_: object) -> None:
    os._exit(_INTERRUPTED)


@contextmanager
def uninterrupted() -> Iterator[None]:
    """Ctrl-C takes effect after the block."""
    handler = signal.getsignal(signal.SIGINT)
    pressed = []
    can_wait = callable(handler) and threading.current_thread() is threading.main_thread()
    if can_wait:
        signal.signal(signal.SIGINT, lambda *_: pressed.append(True))
    try:
        yield
    finally:
        if can_wait:
            signal.signal(signal.SIGINT, handler)
    if pressed:
        signal.raise_signal(signal.SIGINT)


@contextmanager
def shielding_children() -> Iterator[None]:
    """Processes that start within never see Ctrl-C."""
    if sys.platform == "win32":
        from ctypes import windll

        windll.kernel32.SetConsoleCtrlHandler(None, True)
        try:
            yield
        finally:
            windll.kernel32.SetConsoleCtrlHandler(None, False)
    else:
        from multiprocessing import resource_tracker

        # It would start with the first worker, and unblock the signal as it does.
        resource_tracker.ensure_running()
        before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
        try:
            yield
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, before)
