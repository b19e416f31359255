"""Moves: their geometry, and the trapezoid of speed along it."""

import math
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

from motormind_ros.core.geometry import Array, Pose, length
from motormind_ros.sim.driver.solver import Posture

MAX_SPEED_M_S = 1.0
MAX_JOINT_SPEED_RAD_S = math.pi
# One speed governs translation and rotation: 1 m/s stands for half a turn a second.
METRES_PER_RAD = MAX_SPEED_M_S / MAX_JOINT_SPEED_RAD_S
# A guess: at a corner, the velocity may change by as much as the acceleration gives in this time.
_CORNER_S = 0.02


class Path(Protocol):
    """The geometry of a move. A turn counts towards its length by `METRES_PER_RAD`."""

    length_m: float

    def at(self, fraction: float, near: Posture) -> Posture | None:
        """The posture this far along, or None where the arm cannot reach."""


class Line:
    """The TCP goes straight, and turns evenly about one axis."""

    def __init__(self, start: Pose, end: Pose, tcp_in_flange: Pose) -> None:
        self._start, self.end = start, end
        self._flange_in_tcp = tcp_in_flange.inverse()
        self._shift, rotvec = start.offset_to(end)
        self._angle = length(rotvec)
        x, y, z = rotvec / (self._angle or 1.0)
        cross = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])
        self._by_sine = cross @ start.rotation  # the terms of Rodrigues' formula
        self._by_versine = cross @ self._by_sine
        self.length_m = max(length(self._shift), self._angle * METRES_PER_RAD)
        self.heading = np.append(self._shift, rotvec * METRES_PER_RAD) / (self.length_m or 1.0)

    def at(self, fraction: float, near: Posture) -> Posture | None:
        angle = fraction * self._angle
        turn = math.sin(angle) * self._by_sine + (1 - math.cos(angle)) * self._by_versine
        tcp = Pose(self._start.position + fraction * self._shift, self._start.rotation + turn)
        return near.reaching(tcp @ self._flange_in_tcp)


class Sweep:
    """Every joint turns evenly, wherever that takes the TCP."""

    def __init__(self, start: Array, end: Array) -> None:
        self._start, self._turn = start, end - start
        self.length_m = float(np.abs(self._turn).max()) * METRES_PER_RAD

    def at(self, fraction: float, near: Posture) -> Posture:
        return Posture(near.model, self._start + fraction * self._turn)


@dataclass(frozen=True)
class Move:
    """A queued command. Its path depends on where the move before it ends."""

    path_from: Callable[[Posture, Pose], Path]  # given the posture and the TCP offset
    speed_m_s: float
    acceleration_m_s2: float
    runs_on_at: Pose | None = None  # the end of a line that need not stop there


@dataclass(frozen=True)
class Leg:
    """A line that the one before runs on into, and the top speeds along it and into it."""

    path: Line
    top_speed_m_s: float
    corner_m_s: float


@dataclass
class Progress:
    """How far a move has got, and the legs that follow it without a stop."""

    path: Path
    top_speed_m_s: float
    acceleration_m_s2: float
    delay_s: float
    abandoned: bool = False
    speed_m_s: float = 0.0
    travelled_m: float = 0.0
    least_force_n: float = math.inf
    open_end: Line | None = None  # the last line, if another may still be joined to it
    legs: deque[Leg] = field(default_factory=deque)

    @property
    def fraction(self) -> float:
        return self.travelled_m / self.path.length_m if self.path.length_m else 1.0

    @property
    def over(self) -> bool:
        return (self.fraction >= 1 and not self.legs) or (self.abandoned and self.speed_m_s == 0)

    def join(self, line: Line, top_speed_m_s: float) -> None:
        """Run on into a line that starts at `open_end`."""
        assert self.open_end is not None
        bend = max(length(line.heading - self.open_end.heading), 1e-9)
        corner_m_s = min(self.acceleration_m_s2 * _CORNER_S / bend, top_speed_m_s)
        self.legs.append(Leg(line, top_speed_m_s, corner_m_s))
        self.open_end = line

    def advance(self, dt: float, braking_m_s2: float | None) -> None:
        """Go on for `dt`: along the trapezoid, or braking at the given rate."""
        change = self.acceleration_m_s2 * dt
        left = self.path.length_m - self.travelled_m
        twice, leaving = 2 * self.acceleration_m_s2, 0.0
        for leg in reversed(self.legs):
            leaving = min(leg.corner_m_s, math.sqrt(leaving**2 + twice * leg.path.length_m))
        # The speed from which steps of this length can still slow to that at the end.
        arriving = math.sqrt(change**2 / 4 + leaving**2 + twice * left) - change / 2
        if braking_m_s2 is None:
            wanted = min(self.speed_m_s + change, self.top_speed_m_s)
        else:
            wanted = max(self.speed_m_s - braking_m_s2 * dt, 0.0)
        self.speed_m_s = min(wanted, max(arriving, leaving, change))
        self.travelled_m += self.speed_m_s * dt
        while self.legs and self.travelled_m >= self.path.length_m:
            self.travelled_m -= self.path.length_m
            leg = self.legs.popleft()
            self.path, self.top_speed_m_s = leg.path, leg.top_speed_m_s
        self.travelled_m = min(self.travelled_m, self.path.length_m)
