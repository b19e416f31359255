"""Turns a policy's chunk into timed moves of the TCP, for the controller to check."""

import math
from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from motormind_ros.core.errors import Code, MotorMindError
from motormind_ros.core.geometry import Array, Pose, length
from motormind_ros.core.motion import ArmState, Kind, Primitive
from motormind_ros.core.policy.mapping import Jaws, PolicyMapping
from motormind_ros.core.policy.request import Chunk
from motormind_ros.core.rig import Rig
from motormind_ros.core.values import Truth

# Over more, a joint's arc is far from a straight line, and a whole turn would pass for none.
MAX_ACTION_RAD = 0.9
_JAW_STEP_M = 0.005  # a smaller change of the gap is noise, and a smaller gap means shut
_STILL_M, _STILL_RAD = 0.0002, 0.001  # a whole chunk that moves less only waits


class ChunkReader:
    """For one attempt, since it remembers what the jaws were last told."""

    def __init__(self, mapping: PolicyMapping, rig: Rig) -> None:
        self._mapping, self._rig = mapping, rig
        self._told_m: float | None = None

    def steps(self, chunk: Chunk, arm: ArmState) -> tuple[list[Primitive], int]:
        """The primitives, and how many actions they stand for. Raises `MotorMindError`.

        They end where the jaws change, so that the next are checked with what those then hold.
        """
        rows, step_s = np.array(chunk.actions), 1 / self._mapping.actions.rate_hz
        jaws = self._mapping.actions.gripper
        now_m = 0.0 if arm.hold is Truth.TRUE else arm.opening_m
        told_m = now_m if self._told_m is None else self._told_m
        grip = []
        for count, value in enumerate(rows[:, -1], 1):
            gap_m = _gap_m(float(value), jaws, self._rig.gripper.max_opening_m)
            if abs(gap_m - told_m) > _JAW_STEP_M:
                rows, grip = rows[:count], [Primitive(Kind.GRIPPER, opening_m=gap_m)]
                break
        poses = [arm.pose, *self._poses(rows[:, :-1], arm)]
        moves = [
            Primitive(Kind.MOVE, *one.offset_to(other), duration_s=step_s)
            for one, other in pairwise(poses)
        ]
        path_m = sum(length(each.translation_m) for each in moves)
        if path_m < _STILL_M and sum(length(each.rotation_rad) for each in moves) < _STILL_RAD:
            return grip or [Primitive(Kind.WAIT, duration_s=step_s * len(rows))], len(rows)
        return moves + grip, len(rows)

    def gripped(self, opening_m: float) -> None:
        """Note a command that the jaws have carried out."""
        self._told_m = opening_m

    def _poses(self, rows: Array, arm: ArmState) -> Iterator[Pose]:
        """The TCP in the base frame after each action."""
        actions = self._mapping.actions
        scale_m, scale_rad = actions.scale_m or 0.0, actions.scale_rad or 0.0
        if actions.clip is not None:
            rows = np.clip(rows, -actions.clip, actions.clip)
        if actions.kind == "delta_pose":
            tool_in_tcp = self._mapping.frames.tool_in_tcp
            tool = arm.pose @ tool_in_tcp
            for shift, turn in zip(rows[:, :3] * scale_m, rows[:, 3:] * scale_rad, strict=True):
                _refuse_a_jump("the tool", length(turn))
                tool = tool.moved(shift, turn)
                yield tool @ tool_in_tcp.inverse()
            return
        joints = np.array(arm.joints_rad)
        if actions.kind == "joint_velocity":
            rows = joints + np.cumsum(rows * scale_rad, axis=0)
        _refuse_a_jump("a joint", float(np.abs(np.diff([joints, *rows], axis=0)).max()))
        # From the reported pose, since an arm's own lengths differ a little from its URDF's.
        here = self._tcp(joints)
        for row in rows:
            yield arm.pose.moved(*here.offset_to(self._tcp(row)))

    def _tcp(self, joints_rad: Array) -> Pose:
        return self._rig.arm.model.flange(joints_rad) @ self._rig.arm.tcp_in_flange


def _gap_m(value: float, jaws: Jaws, max_opening_m: float) -> float:
    share = min(max((value - jaws.closed) / (jaws.open - jaws.closed), 0.0), 1.0)
    gap_m = max_opening_m * (float(share >= 0.5) if jaws.binary else share)
    return gap_m if gap_m > _JAW_STEP_M else 0.0


def _refuse_a_jump(what: str, angle_rad: float) -> None:
    if angle_rad > MAX_ACTION_RAD:
        raise MotorMindError(
            Code.MODEL_REPLY,
            f"one of the policy's actions turns {what} by {math.degrees(angle_rad):.4g} degrees, "
            f"over the limit of {math.degrees(MAX_ACTION_RAD):.0f}; "
            "check the mapping's kind and scales",
        )
