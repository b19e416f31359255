"""Keeps a node's memory level over many missions."""

import ctypes
import gc


def release_memory() -> None:
    """Give back what is no longer used. It takes tens of milliseconds: call it between missions.

    Images are too few objects to prompt a full collection, and glibc keeps the pages of freed ones
    for as long as anything lies above them.
    """
    gc.collect()
    ctypes.CDLL(None).malloc_trim(0)
