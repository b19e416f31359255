"""A collision or a refusal, with the geometry that the robot believed in at that moment."""

import contextlib
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from motormind_ros.core.envelope.chain import Chain
from motormind_ros.core.envelope.margins import ToolBox, carried, rigid_bodies, straight
from motormind_ros.core.envelope.shapes import each_finger
from motormind_ros.core.envelope.sizes import Refusal
from motormind_ros.core.errors import MotorMindError
from motormind_ros.core.geometry import Array, Pose, length
from motormind_ros.core.motion import ArmState, Batch, BatchStatus, Kind, Payload
from motormind_ros.core.observations import Observation, Survey
from motormind_ros.core.rig import Rig
from motormind_ros.core.scene.model import Obstruction, SceneModel
from motormind_ros.core.scene.voxels import Voxels, decode
from motormind_ros.episodes.episode import Episode
from motormind_ros.episodes.motions import Motion, motions

_COLLISION = "collision"  # in the arm drivers' words for such a fault, which carries no code
_NAMED_S = 2.0
_MOVES = (Kind.MOVE, Kind.PUSH)
_NOWHERE = np.zeros((0, 3))


@dataclass(frozen=True, eq=False)
class Incident:
    """Poses and points are in the base frame. `arm` is where the arm stood, or came to a stop."""

    collided: bool
    time_s: float
    text: str
    link: str  # the id of the report's element for its batch or survey
    rig: Rig
    arm: ArmState
    survey: Survey | None
    observation: Observation | None
    scene: SceneModel | None
    payload: Payload | None
    obstruction: Obstruction | None
    planned_m: Array = field(default_factory=lambda: _NOWHERE)  # the TCP's waypoints (N, 3)
    travelled_m: Array = field(default_factory=lambda: _NOWHERE)

    @property
    def tcp(self) -> Pose:
        """Where the tool met something, or would have."""
        met = self.obstruction
        return met.tcp if met and met.tcp.position.any() else self.arm.pose

    @property
    def joints_rad(self) -> Array | None:
        """The arm's with the tool at `tcp`, had it gone straight there. None if it cannot."""
        if len(joints := np.array(self.arm.joints_rad)) != len(self.rig.arm.model.joints):
            return None
        if self.collided:
            return joints
        with contextlib.suppress(Refusal):
            chain = Chain(self.rig)
            start = chain.tcp(joints)
            sweep = straight(start, *start.offset_to(self.tcp), self.rig.arm.tcp_offset_m)
            return np.asarray(chain.joint_path(joints, sweep)[-1])
        return None

    @property
    def tool(self) -> list[ToolBox]:
        """The fingers, the palm, the wrist cameras and the payload, in the TCP's frame."""
        load = [carried(self.payload, 0.0)] if self.payload else []
        return [*load, *each_finger(self.rig, self.arm.opening_m), *rigid_bodies(self.rig)]

    @property
    def heading(self) -> Array | None:
        """The unit direction in which the TCP last moved. None if it did not."""
        steps = [each for each in np.diff(self.travelled_m, axis=0) if length(each) > 1e-3]
        return steps[-1] / length(steps[-1]) if steps else None

    @cached_property
    def voxels(self) -> Voxels | None:
        """None if the bag has no scene model that can be read."""
        with contextlib.suppress(MotorMindError):
            return decode(self.scene.voxels) if self.scene else None
        return None


def incidents(episode: Episode) -> list[Incident]:
    """In order of time. Without its rig, a bag has none that can be placed."""
    if (rig := episode.rig) is None:
        return []
    observations = {each.id: each for each in episode.values(Observation)}
    found = [
        _of_motion(each, _fault(episode, each), rig, observations) for each in motions(episode)
    ]
    for number, record in enumerate(episode.of(Survey), 1):
        survey, seen = record.value, observations.get(record.value.observation_id)
        no_anchor = survey.target and survey.remarks and not (survey.anchors or survey.missing)
        if seen and (survey.obstruction or no_anchor):
            text = survey.obstruction.text if survey.obstruction else " ".join(survey.remarks)
            context = survey, seen, survey.scene, survey.payload, survey.obstruction
            found.append(
                Incident(
                    False,
                    record.time_s,
                    text,
                    f"survey-{number}",
                    rig,
                    seen.arm,
                    *context,
                    _wanted_path(survey, seen.arm),
                )
            )
    return sorted(filter(None, found), key=lambda each: each.time_s)


def _wanted_path(survey: Survey, arm: ArmState) -> Array:
    """No route was found, so this is the straight way to where it was blocked."""
    met = survey.obstruction
    return np.array([arm.pose.position, met.tcp.position]) if met and met.part else _NOWHERE


def _fault(episode: Episode, motion: Motion) -> str:
    """A faulted batch's reason, in full: an arm may name its error only after it has stopped."""
    if motion.result is None or motion.result.status is not BatchStatus.FAULTED:
        return ""
    later = (e.value.fault for e in episode.of(ArmState) if abs(e.time_s - motion.end_s) < _NAMED_S)
    return max([motion.result.reason, *later], key=len)


def _of_motion(
    motion: Motion, fault: str, rig: Rig, observations: dict[str, Observation]
) -> Incident | None:
    result, batch = motion.result, motion.batch
    if result is None or batch is None:
        return None
    collided = _COLLISION in fault
    if not ((collided and result.accepted) or result.status is BatchStatus.REFUSED):
        return None
    planned = _waypoints(batch)
    reached = planned[: max(sum(each.kind in _MOVES for each in result.executed), 1)]
    return Incident(
        collided,
        motion.end_s,
        fault or result.reason,
        f"motion-{motion.number}",
        rig,
        result.arm,
        motion.survey,
        observations.get(batch.observation_id),
        batch.scene,
        batch.payload,
        result.obstruction,
        planned,
        np.vstack([reached, result.arm.pose.position]) if collided else _NOWHERE,
    )


def _waypoints(batch: Batch) -> Array:
    """Up to any move home, which is no straight line."""
    points = [batch.start.position]
    for step in batch.primitives:
        if step.kind is Kind.HOME:
            break
        points += [points[-1] + step.translation_m] * (step.kind in _MOVES)
    return np.array(points)
