"""Lets the driver's threads sleep by the world's time, at whatever pace the world runs."""

import math
import threading


class ClosedError(Exception):
    """The driver is shutting down, so a wait will never end."""


class WorldClock:
    """Counts ticks rather than reading the plant, whose time a scene reset may set back."""

    def __init__(self) -> None:
        self.now = 0.0
        self._changed = threading.Condition()
        self._next_alarm = math.inf
        self._closed = threading.Event()

    def advance(self, dt: float) -> None:
        with self._changed:
            self.now += dt
            if self.now >= self._next_alarm:
                self._next_alarm = math.inf
                self._changed.notify_all()

    def sleep(self, seconds: float) -> None:
        with self._changed:
            alarm = self.now + seconds
            while self.now < alarm and not self._closed.is_set():
                self._next_alarm = min(self._next_alarm, alarm)
                self._changed.wait()
        self.sleep_wall(0)

    def sleep_wall(self, seconds: float) -> None:
        """For delays of the link, which a faster world does not shorten."""
        if self._closed.wait(seconds) if seconds > 0 else self._closed.is_set():
            raise ClosedError

    def close(self) -> None:
        with self._changed:
            self._closed.set()
            self._changed.notify_all()
