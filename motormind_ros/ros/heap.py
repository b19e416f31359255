"""Keeps a node's memory level over many missions."""

import contextlib
import ctypes
import gc
from collections.abc import Iterator

_M_ARENA_MAX = -8


def share_one_heap() -> None:
    """Call before any thread starts. Otherwise each has a heap, whose top no trim gives back."""
    ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)


@contextlib.contextmanager
def collector_paused() -> Iterator[None]:
    """For imports, which make little garbage. Looking for it would take a fifth of their time."""
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


def release_memory() -> None:
    """Give back what is no longer used. It takes tens of milliseconds: call it between missions.

    Images are too few objects to prompt a full collection, and glibc keeps the pages of freed ones
    for as long as anything lies above them.
    """
    gc.collect()
    ctypes.CDLL(None).malloc_trim(0)
