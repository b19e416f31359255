"""Moments of a pick-and-place: finished ones, and near misses.

Each is posed, left to the physics, and kept only if the simulator's label is the one meant.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

from motormind_ros.bench.moments.posed_world import PosedWorld, require
from motormind_ros.core.geometry import Array, length, vector
from motormind_ros.core.observations import Observation
from motormind_ros.perception.camera.frame_set import FrameSet
from motormind_ros.sim.modelling.layout import radius_of
from motormind_ros.sim.modelling.shapes import WALL_M

EARLIER_S = 1.0
_VISIBLY_MOVING_M_S = 0.03

# It leaves the world at the moment. It returns the view from before, if anything has moved since.
Poser = Callable[[PosedWorld], FrameSet | None]


@dataclass(frozen=True, eq=False)
class Moment:
    """The frames of one situation, a view from just before, and the simulator's label.

    `start` is the scene before the work, where that is not the layout as it was drawn.
    """

    kind: str
    finished: bool
    earlier: Observation
    now: FrameSet
    start: Observation | None


def any_yaw(posed: PosedWorld) -> float:
    """A random turn in radians, within the half circle that the jaws need."""
    return float(posed.random.uniform(-math.pi / 2, math.pi / 2))


def floor_spot(posed: PosedWorld, name: str, container: str, off_centre: float) -> Array:
    """`off_centre` runs from 0, the middle, to 1, where the object can touch the wall."""
    size = posed.item(container).size_m
    room = max(min(size[:2]) / 2 - WALL_M - radius_of(posed.item(name)), 0.0) * off_centre
    angle = posed.random.uniform(0, math.tau)
    offset = vector(room * math.cos(angle), room * math.sin(angle), WALL_M - size[2] / 2)
    return posed.position(container) + offset


def _drop(
    posed: PosedWorld, name: str, container: str, off_centre: float, fall_m: float = 0.01
) -> None:
    spot = floor_spot(posed, name, container, off_centre)
    posed.lay(name, spot + vector(z=fall_m), any_yaw(posed))
    posed.settle()
    require(not posed.state(name).on_table)


def _over(posed: PosedWorld, name: str, height_m: float) -> None:
    posed.reach(posed.position(name) + vector(z=height_m), posed.yaw(name))
    posed.settle()


def hold_over(posed: PosedWorld, name: str, container: str, clearance_m: float) -> None:
    """Grip an object with its underside this far above a container's floor."""
    rise = clearance_m + posed.item(name).size_m[2] / 2
    posed.hold(name, floor_spot(posed, name, container, 0.2) + vector(z=rise), any_yaw(posed))


def _arm_home(posed: PosedWorld) -> None:
    _drop(posed, posed.subject, posed.container, 0.5)


def _just_released(posed: PosedWorld) -> None:
    _drop(posed, posed.subject, posed.container, 0.2)
    _over(posed, posed.subject, 0.03)


def _arm_leaving(posed: PosedWorld) -> FrameSet:
    _just_released(posed)
    require(posed.finished())
    earlier = posed.capture()
    _over(posed, posed.subject, 0.13)
    return earlier


def _against_wall(posed: PosedWorld) -> None:
    _drop(posed, posed.subject, posed.container, 1.0, 0.025)
    _over(posed, posed.container, 0.18)


def _another_inside(posed: PosedWorld) -> None:
    """It is there from the start: one that came in during the work would be a stray."""
    _drop(posed, posed.other(posed.graspable, posed.subject), posed.container, 1.0, 0.025)


def _with_another(posed: PosedWorld) -> None:
    _drop(posed, posed.subject, posed.container, 1.0, 0.045)


def _untouched(posed: PosedWorld) -> None:
    posed.settle()


def _held_above(posed: PosedWorld) -> None:
    hold_over(posed, posed.subject, posed.container, posed.random.uniform(0.06, 0.11))


def _held_inside(posed: PosedWorld) -> None:
    hold_over(posed, posed.subject, posed.container, posed.random.uniform(0.008, 0.02))


def _on_edge(posed: PosedWorld, outward_m: float, height_m: float) -> None:
    """Lay the subject along the container's wall, that far out from the wall's middle."""
    item = posed.item(posed.container)
    quarter = int(posed.random.integers(4))
    angle = posed.yaw(posed.container) + quarter * math.pi / 2
    away = item.size_m[quarter % 2] / 2 - WALL_M / 2 + outward_m
    offset = vector(away * math.cos(angle), away * math.sin(angle), height_m - item.size_m[2] / 2)
    posed.lay(posed.subject, posed.position(posed.container) + offset, angle + math.pi / 2)
    require(posed.world.overlap_m(posed.subject) < 0.001)
    posed.settle()
    _over(posed, posed.subject, posed.random.uniform(0.1, 0.2))


def _on_rim(posed: PosedWorld) -> None:
    _on_edge(posed, 0.0, posed.item(posed.container).size_m[2])
    require(posed.container in posed.state(posed.subject).rests_on)
    require(not posed.state(posed.subject).on_table)


def _beside(posed: PosedWorld) -> None:
    gap = posed.random.uniform(0.005, 0.02)
    _on_edge(posed, posed.item(posed.subject).size_m[1] / 2 + gap, 0.0)
    require(posed.state(posed.subject).on_table)


def _still_moving(posed: PosedWorld) -> FrameSet:
    """Let go above the container, it has landed inside and still rolls or tumbles."""
    name = posed.subject
    rise = posed.random.uniform(0.07, 0.1)
    spot = floor_spot(posed, name, posed.container, 1.0) + vector(z=rise)
    posed.hold(name, spot, any_yaw(posed))
    earlier = posed.capture()
    posed.world.teleport(posed.world.joints(), 0.0)
    # A finger that lets go last gives it a nudge.
    nudge = vector(*posed.random.uniform(-0.15, 0.15, 2))
    posed.world.set_object(name, posed.world.object_pose(name), nudge)
    posed.wait(0.2)
    before, step_s = posed.position(name), 0.02
    posed.wait(step_s)
    require(length(posed.position(name) - before) > _VISIBLY_MOVING_M_S * step_s)
    require(posed.container in posed.state(name).rests_on and not posed.state(name).on_table)
    return earlier


def _wrong_container(posed: PosedWorld) -> None:
    _drop(posed, posed.subject, posed.other(posed.containers, posed.container), 0.5)
    _over(posed, posed.subject, 0.15)


def _wrong_object(posed: PosedWorld) -> None:
    _drop(posed, posed.other(posed.graspable, posed.subject), posed.container, 0.5)
    _over(posed, posed.container, 0.15)


FINISHED: dict[str, Poser] = {
    "arm_home": _arm_home,
    "just_released": _just_released,
    "arm_leaving": _arm_leaving,
    "against_wall": _against_wall,
    "with_another": _with_another,
}
NEAR_MISSES: dict[str, Poser] = {
    "held_above": _held_above,
    "on_rim": _on_rim,
    "still_moving": _still_moving,
    "beside": _beside,
    "held_inside": _held_inside,
    "wrong_container": _wrong_container,
    "wrong_object": _wrong_object,
}
_POSERS = {"untouched": _untouched, **FINISHED, **NEAR_MISSES}
_STARTS = {"with_another": _another_inside}


def kinds_for(seed: int) -> list[str]:
    """One layout's: unfinished and finished by turns, from the scene before the work on."""
    misses, count = list(NEAR_MISSES), len(FINISHED) - 1
    unfinished = ["untouched", *(misses[(seed * count + n) % len(misses)] for n in range(count))]
    return [kind for pair in zip(unfinished, FINISHED, strict=True) for kind in pair]


def pose_moment(posed: PosedWorld, kind: str) -> Moment:
    """The world is left as it is at that moment."""

    def pose() -> tuple[Observation | None, FrameSet | None]:
        start = None
        if kind in _STARTS:
            _STARTS[kind](posed)
            start = posed.capture().observation
        earlier = _POSERS[kind](posed)
        require(posed.finished() == (kind in FINISHED))
        return start, earlier

    start, moved = posed.attempt(kind, pose)
    now = posed.capture()
    earlier = (moved or now).observation
    arm = replace(earlier.arm, stamp_s=now.arm.stamp_s - EARLIER_S)
    return Moment(kind, posed.finished(), replace(earlier, arm=arm), now, start)
