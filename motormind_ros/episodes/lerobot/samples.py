"""One mission's states, actions and subgoals on a time grid, without the time in which it waited.

A policy that is trained on the waits for a model learns to stand still.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from motormind_ros.core.geometry import Array
from motormind_ros.core.motion import ArmState, BatchResult, Kind
from motormind_ros.core.policy.request import axis_angle
from motormind_ros.core.values import Truth
from motormind_ros.episodes.episode import Episode
from motormind_ros.episodes.motions import Motion, motions

POSE_NAMES = ["x_m", "y_m", "z_m", "rx_rad", "ry_rad", "rz_rad"]
_MAX_GAP_S = 1.0  # between two states of a moving arm; over more, interpolation would invent
# A busy recorder is seconds late, so stamps count. One this far off is by another clock.
_STAMP_S = 3600.0
_STILL_RAD_S, _STILL_M_S = 0.003, 0.002
_SAME_GAP_M = 0.001


class Unusable(Exception):
    """Why a mission gives no episode."""


@dataclass(frozen=True, eq=False)
class Samples:
    """One row for each frame. `state` and `action` are joint angles (rad) and the jaws' gap (m).

    If the bag has no joints, the TCP's pose takes their place.
    """

    names: list[str]  # of the columns of `state` and `action`
    times_s: Array  # ROS time
    state: Array
    action: Array  # the joints one frame later, and the gap that was commanded
    tcp_pose: Array  # position (m) and rotation vector, in the base frame
    tasks: list[str]
    measured: NDArray[np.bool_]  # false where the bag lacks the states of a motion

    def parts(self, usable: NDArray[np.bool_]) -> Iterator["Samples"]:
        """Each unbroken run of two or more usable frames."""
        edges = np.flatnonzero(np.diff(usable, prepend=False, append=False))
        for start, stop in edges.reshape(-1, 2):
            if stop - start > 1:
                columns = {k: v[start:stop] for k, v in vars(self).items() if k != "names"}
                yield replace(self, **columns)


def time_of(stamp_s: float, recorded_s: float) -> float:
    """A message's own stamp if that is by the bag's clock, and else when it was recorded."""
    return stamp_s if stamp_s and abs(stamp_s - recorded_s) < _STAMP_S else recorded_s


def samples_of(episode: Episode, fps: int) -> Samples:
    """Raises `Unusable`."""
    batches = [each for each in motions(episode) if each.result and each.result.executed]
    if not batches:
        raise Unusable("the arm did not move")
    at_s, states = _states(episode)
    values = np.array([_numbers(each) for each in states])
    size = values.shape[1] - 6

    def at(times_s: Array) -> Array:
        return np.column_stack([np.interp(times_s, at_s, column) for column in values.T])

    # Each batch has the time since the one before it ended.
    ends_s = np.array([_end_s(each) for each in batches])
    times_s = at_s[0] + np.arange(math.ceil((min(ends_s[-1], at_s[-1]) - at_s[0]) * fps) + 2) / fps
    numbers = np.searchsorted(ends_s, times_s, "right").clip(max=len(batches) - 1)
    owners = [batches[number] for number in numbers]
    now, then = at(times_s), at(times_s + 1 / fps)
    since_s, gaps_m = np.array(list(_commands(batches, at_s, states))).T
    commanded_m = gaps_m[np.searchsorted(since_s, times_s + 0.5 / fps) - 1]

    speeds = np.abs(then - now)[:, :size] * fps
    moves = (speeds[:, :-1].max(axis=1) > _STILL_RAD_S) | (speeds[:, -1] > _STILL_M_S)
    if not moves.any():
        raise Unusable("the recorded states show no motion")
    before = np.searchsorted(at_s, times_s, "right").clip(1, len(at_s) - 1) - 1
    measured = ~moves | (np.diff(at_s)[before] <= _MAX_GAP_S)
    left_s, waits_s = ends_s[numbers] - times_s, np.array([*map(_waiting_s, batches)])[numbers]
    kept = moves | ((left_s > 0) & (left_s < waits_s))
    kept[min(np.flatnonzero(moves)[-1] + 1, len(kept) - 1)] = True  # where it came to rest
    joints = [f"joint{number}_rad" for number in range(1, len(states[0].joints_rad) + 1)]
    return Samples(
        [*(joints or POSE_NAMES), "opening_m"],
        times_s[kept],
        now[kept, :size],
        np.column_stack([then[:, : size - 1], commanded_m])[kept],
        now[kept, size:],
        [_task(owners[index], episode) for index in np.flatnonzero(kept)],
        measured[kept],
    )


def _numbers(arm: ArmState) -> list[float]:
    pose = [*arm.pose.position, *axis_angle(arm.pose.rotation)]
    return [*(arm.joints_rad or pose), arm.opening_m, *pose]


def _states(episode: Episode) -> tuple[Array, list[ArmState]]:
    timed: dict[float, ArmState] = {}
    last: ArmState | None = None
    for record in episode.bag.records(ArmState, BatchResult):
        arm = record.value.arm if isinstance(record.value, BatchResult) else record.value
        within = episode.start_s - _MAX_GAP_S <= record.time_s <= episode.end_s + _MAX_GAP_S
        if not (within and np.isfinite(_numbers(arm)).all()):
            continue
        # A driver that reports seldom is published again unchanged, which would be a staircase.
        if last and last.moving and arm.moving and _numbers(last) == _numbers(arm):
            continue
        timed[time_of(arm.stamp_s, record.time_s)] = last = arm
    if len(timed) < 2 or len({len(each.joints_rad) for each in timed.values()}) > 1:
        raise Unusable("the bag has no usable states of the arm")
    return np.array(sorted(timed)), [timed[each] for each in sorted(timed)]


def _commands(
    batches: Sequence[Motion], at_s: Array, states: Sequence[ArmState]
) -> Iterator[tuple[float, float]]:
    """From when each gap was commanded. A bag has no such time, so it is when the jaws set off."""
    gaps_m = np.array([each.opening_m for each in states])
    yield -np.inf, 0.0 if states[0].hold is Truth.TRUE else gaps_m[0]
    index = 0
    for batch in batches:
        assert batch.result is not None
        end = int(np.searchsorted(at_s, _end_s(batch), "right"))
        asked, done = (
            [step.opening_m for step in steps if step.kind is Kind.GRIPPER]
            for steps in (batch.result.accepted, batch.result.executed)
        )
        for asked_m, reached_m in zip(asked, done, strict=False):
            if abs(reached_m - gaps_m[index]) > _SAME_GAP_M:
                away = np.abs(gaps_m[index:end] - gaps_m[index]) > _SAME_GAP_M
                index += max(int(np.append(away, True).argmax()) - 1, 0)
            yield at_s[index], asked_m
            there = np.abs(gaps_m[index:end] - reached_m) < _SAME_GAP_M
            index += int(there.argmax()) if there.any() else 0
        index = max(index, end - 1)


def _end_s(batch: Motion) -> float:
    assert batch.result is not None
    return time_of(batch.result.arm.stamp_s, batch.end_s)


def _waiting_s(batch: Motion) -> float:
    """The length of a batch in which standing still was asked for, and else 0."""
    waits_s = [step.duration_s for step in batch.requested if step.kind is Kind.WAIT]
    return max(sum(waits_s), batch.end_s - batch.start_s) if waits_s else 0.0


def _task(batch: Motion, episode: Episode) -> str:
    return batch.subgoal.text if batch.subgoal else episode.instruction
