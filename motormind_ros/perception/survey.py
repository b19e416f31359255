"""One subgoal's survey: its objects' pose estimates, its skill's anchors, and the free heights."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Protocol

from motormind_ros.core.errors import NoAnchor
from motormind_ros.core.geometry import Array, length
from motormind_ros.core.motion import ArmState
from motormind_ros.core.observations import Anchor, Measurement, Mount, Survey
from motormind_ros.core.scene.model import Obstruction
from motormind_ros.perception.camera.frame_set import FrameSet
from motormind_ros.perception.poses.viewpoints import out_of_sight, viewpoint
from motormind_ros.perception.predicates.end_scene import EndScene
from motormind_ros.perception.scene.grasp_state import Grip
from motormind_ros.perception.skill_scene import SkillScene
from motormind_ros.perception.tracking.tracks import Track, key

_CLOSE_ABOVE_M = 0.15
_CLOSE_ACROSS_M = 0.04


class AnchorSource(Protocol):
    """What perception uses of a skill. `skills/base.py` explains each member."""

    worked_at: Array | None

    @property
    def open_ended(self) -> bool: ...

    @property
    def grasps(self) -> bool: ...

    @property
    def releases(self) -> bool: ...

    def on_arm_state(self, arm: ArmState) -> None: ...

    def objects(self, holding: bool) -> Sequence[str]: ...

    def anchors(self, scene: SkillScene) -> Sequence[Anchor]: ...

    def wants_wrist_view(self, scene: SkillScene) -> bool: ...

    def amended(self, survey: Survey, scene: SkillScene) -> Survey: ...

    def measure(self, scene: EndScene) -> Measurement: ...


def surveyed(blank: Survey, scene: SkillScene, skill: AnchorSource) -> Survey:
    """`blank`, which has the ids and the missing phrases, with all else filled in. This is slow."""
    subgoal, space, remarks, time_s = (
        scene.subgoal,
        scene.space,
        scene.remarks,
        scene.frame_set.time_s,
    )
    target, receiver = scene.target_track, scene.receiver_track
    fix = target.fix(subgoal.target, time_s) if target else None
    about = [(subgoal.target, target), (subgoal.receiver, receiver)]
    remarks += _depth_remarks(scene.frame_set)
    if scene.grip and _is_about_the_payload(scene, scene.grip, skill):
        fix, about = scene.grip.carried(scene.arm).fix(subgoal.target), about[1:]
        remarks += scene.grip.remarks
    remarks += [f"{phrase}: {text}" for phrase, each in about if each for text in each.remarks]
    anchors: tuple[Anchor, ...] = ()
    try:
        anchors = () if blank.missing else tuple(map(space.permitted, skill.anchors(scene)))
    except NoAnchor as error:
        remarks.append(f"no anchor for '{subgoal.target or subgoal.text}': {error}")
    settled = not (anchors and scene.has_wrist_camera and skill.wants_wrist_view(scene))
    if obstruction := _in_the_way(anchors, scene, skill, settled):
        remarks.append(f"no route for '{subgoal.target}': {obstruction.text}")
        anchors, settled = (), True
    if not anchors and not skill.open_ended and (look := _better_view(scene)):
        anchors = (look,)
    elif not anchors and space.met_something_unnamed:
        scene.room.wants_list = True
    payload = space.payload
    survey = replace(
        blank,
        target=fix,
        receiver=receiver.fix(subgoal.receiver, time_s) if receiver else None,
        anchors=anchors,
        payload=payload and replace(payload, label=payload.label or subgoal.target),
        clearance_m=space.clearance(),
        transit_z_m=space.transit_z([anchor.pose.position[:2] for anchor in anchors]),
        settled=settled,
        remarks=tuple(remarks),
        scene=space.model,
        obstruction=None if anchors else obstruction or next(iter(space.obstructions), None),
    )
    return skill.amended(survey, scene)


def _better_view(scene: SkillScene) -> Anchor | None:
    """A refusal may rest on unseen space, or on a receiver that the arm itself half hides."""
    space, tried = scene.space, scene.room.viewpoints
    look = viewpoint(space, tried)
    if look or scene.grip is None or scene.receiver is None:
        return look
    fixed = scene.frame_set.mounted(Mount.FIXED)
    return out_of_sight(scene.receiver, fixed, scene.robot, space, tried)


def _in_the_way(
    anchors: Sequence[Anchor], scene: SkillScene, skill: AnchorSource, settled: bool
) -> Obstruction | None:
    """Of a grasp or a release, before the model is asked. A closer look may yet move the tool."""
    contact = next((each for each in anchors if each.contact), None)
    if contact is None or not (skill.grasps or skill.releases):
        return None
    found = scene.space.in_the_way(contact)
    return found if found and (settled or found.part.startswith("link")) else None


def _is_about_the_payload(scene: SkillScene, grip: Grip, skill: AnchorSource) -> bool:
    """Whether the target is what the jaws hold, and not something that is worked on with that."""
    if skill.grasps or skill.releases or scene.target_track is None:
        return True
    return not skill.open_ended and key(scene.subgoal.target) == grip.load.phrase


def is_at_hover(frame_set: FrameSet, anchors: Sequence[Anchor], track: Track | None) -> bool:
    """At standstill, over the first anchor, and at its height or near enough to the object."""
    if track is None or not frame_set.mounted(Mount.WRIST):
        return False
    if track.seen_s > frame_set.time_s and not track.is_moving:  # it has slid on since
        return False
    tcp, hover = frame_set.arm.pose.position, anchors[0].pose.position
    ceiling = max(hover[2] + 0.02, track.located.solid.top + _CLOSE_ABOVE_M)
    return bool(length((tcp - hover)[:2]) < _CLOSE_ACROSS_M and tcp[2] < ceiling)


def _depth_remarks(frame_set: FrameSet) -> list[str]:
    return [
        f"camera '{posed.name}' has no depth of the table where the rig puts it, so its depth is "
        "not used; `motormind doctor` checks the calibration"
        for posed in frame_set.mounted(Mount.FIXED)
        if frame_set.use_depth and posed.frame.depth_m is not None and not posed.has_depth
    ]
