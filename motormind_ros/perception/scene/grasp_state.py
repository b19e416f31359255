"""Estimates what the gripper holds, from every arm state, since a batch may close and lift."""

from dataclasses import dataclass, field, replace

import numpy as np

from motormind_ros.core.geometry import Pose, length
from motormind_ros.core.motion import ArmState
from motormind_ros.core.rig import Rig
from motormind_ros.core.values import Truth
from motormind_ros.perception.grasping.jaws import (
    as_held,
    gripped_width_m,
    is_flat_dish,
    is_rim_grip,
)
from motormind_ros.perception.localization.solid import Located, Solid
from motormind_ros.perception.scene.robot_geometry import Load, tilt_of
from motormind_ros.perception.scene.turns import Turns
from motormind_ros.perception.tracking.tracks import Track, same_object

_OPENED_M = 0.003
_WITHIN_GRASP_M = 0.02
_CLOSING_S = 2.0  # the fingers stop a moving object some time before the hold is sensed
_SHUT_M = 0.006
_BESIDE_M = 0.01
_UNKNOWN_HANG_M = 0.04
_UNKNOWN_ERROR_M = 0.03
_SET_DOWN_M = 0.03  # from higher up, nobody knows where it came to rest


@dataclass(frozen=True, eq=False)
class Grip:
    """A grasp in progress: its payload, and the TCP's base-frame pose and the gap at closing."""

    load: Load
    track: Track | None  # as it lay; None if the jaws closed on something that was never located
    taken_at: Pose
    gap_m: float
    remarks: tuple[str, ...]
    hang_error_m: float = 0.0  # how far the payload's underside may be from where `load` has it
    slipped_m: float = 0.0  # how far it has slid out of the jaws, which `load` includes

    def carried(self, arm: ArmState) -> Located:
        """The payload's estimate in the base frame, for this state of the arm."""
        solid = self.load.in_base(arm.pose)
        if self.track is None:
            return Located(solid, _UNKNOWN_ERROR_M, "carried", ())
        known = self.track.located
        return Located(solid, known.error_m, "carried", (), measured=known.measured)


@dataclass
class GraspState:
    """The present grasp and the last release. Poses and heights are in the base frame."""

    rig: Rig
    grip: Grip | None = None
    pick_target: str = ""  # the phrase of the pick that is under way
    seen_from_afar: Located | None = None  # that pick's target, by the fixed cameras
    set_down_z: float | None = None  # the TCP height that the planned placement has
    drop_m: float = 0.0  # how far the payload is to fall from there, if that is more than usual
    let_go_at: Pose | None = None
    let_go_of: str = ""  # the phrase of the last payload
    # The phrases of what has lost a neighbour since it was measured, which may have misled that.
    uncovered: set[str] = field(default_factory=set)
    # How things stood before closed fingers met them, by phrase, until they are located again.
    nudged: dict[str, Solid] = field(default_factory=dict)
    grasp_events: int = 0  # how often the jaws have taken or let go of something
    turns: Turns = field(default_factory=Turns)

    def name_load(self, phrase: str, is_it: bool) -> None:
        """Record that the views have settled whether the payload is what a phrase means."""
        grip = self.grip
        if grip and is_it and grip.load.phrase in ("", phrase):
            self.grip = replace(grip, load=replace(grip.load, phrase=phrase), remarks=())
        elif grip and not is_it and grip.load.phrase == phrase:
            doubt = f"the jaws hold something other than '{phrase}'"
            self.grip = replace(grip, load=replace(grip.load, phrase=""), remarks=(doubt,))

    def on_arm_state(self, arm: ArmState, tracks: dict[str, Track]) -> None:
        """Note a grasp, release or push, and move the tracks that it affects or mark them stale."""
        if self.grip:
            self.turns.carry(self.grip.load, arm.pose)
        if self.grip is None:
            if arm.hold is Truth.TRUE:
                self._on_grasp(arm, tracks)
            elif arm.opening_m < _SHUT_M:
                self._nudge(arm, tracks)
        elif arm.hold is not Truth.TRUE:
            opened = arm.opening_m > self.grip.gap_m + _OPENED_M
            if opened or arm.hold is Truth.FALSE:
                self._on_release(self.grip, arm, tracks)

    def _touched(self, arm: ArmState, tracks: dict[str, Track]) -> list[str]:
        tip = arm.pose.position
        return [
            phrase
            for phrase, track in tracks.items()
            if tip[2] < track.located.solid.top + self.rig.gripper.tip_beyond_tcp_m + 0.005
            and track.solid_at(arm.stamp_s).outside_by(tip)
            < _WITHIN_GRASP_M + track.located.error_m / 2 + _CLOSING_S * length(track.velocity)
        ]

    def _nudge(self, arm: ArmState, tracks: dict[str, Track]) -> None:
        """Closed fingers that stand where an object stood have pushed it away."""
        for phrase in self._touched(arm, tracks):
            if tracks[phrase].solid_at(arm.stamp_s).outside_by(arm.pose.position) < 0.004:
                self.nudged.setdefault(phrase, tracks[phrase].located.solid)
                tracks[phrase] = replace(tracks[phrase], stale=True, moved=True)
                self._uncover(phrase, tracks)

    def vacated(self, tracks: dict[str, Track]) -> list[Solid]:
        """Where things stood that have been found elsewhere since a push. Each is given once."""
        found = [each for each in self.nudged if each in tracks and not tracks[each].stale]
        pairs = [(self.nudged.pop(each), tracks[each].located) for each in found]
        return [was for was, now in pairs if length(was.xy - now.solid.xy) > now.error_m]

    def _uncover(self, moved: str, tracks: dict[str, Track]) -> None:
        solid = tracks[moved].located.solid
        self.uncovered |= {
            phrase
            for phrase, each in tracks.items()
            if phrase != moved
            and not each.moved
            and not each.located.solid.hollow
            and each.located.solid.gap_to(solid) < _BESIDE_M
        }

    def _on_grasp(self, arm: ArmState, tracks: dict[str, Track]) -> None:
        touched = self._touched(arm, tracks)
        touched.sort(key=lambda each: (each != self.pick_target, tracks[each].located.solid.length))
        gap, self.let_go_at, self.set_down_z, self.drop_m = arm.opening_m, None, None, 0.0
        self.grasp_events += 1
        if not touched:
            floor = float(self.rig.table.z_at(arm.pose.position))
            hang = min(_UNKNOWN_HANG_M, float(arm.pose.position[2]) - floor)
            side = max(gap, self.rig.gripper.finger_width_m)
            guess = Solid(np.zeros(2), -hang, 0.01, side, side)
            load = Load(self.pick_target, guess, tilt_of(arm.pose))
            doubt = "the jaws closed on something where no object was located; its size is a guess"
            self.grip = Grip(load, None, arm.pose, gap, (doubt,), _UNKNOWN_ERROR_M)
            return
        phrase, track = touched[0], tracks[touched[0]]
        solid = track.solid_at(arm.stamp_s - _CLOSING_S / 4)
        self._uncover(phrase, tracks)
        self.turns.take(phrase, solid)
        held = as_held(solid, arm.pose, gap, self.rig)
        remarks = []
        if self.pick_target and phrase != self.pick_target:
            remarks.append(f"the jaws closed where '{phrase}' was, not '{self.pick_target}'")
        expected = gripped_width_m(held, self.rig)
        slack = 0.008 + 0.2 * expected + (0.0 if track.located.measured else track.located.error_m)
        if not is_rim_grip(solid, gap) and abs(gap - expected) > slack:
            remarks.append(
                f"the jaws stopped {gap * 1e3:.0f} mm apart, but '{phrase}' measured "
                f"{expected * 1e3:.0f} mm across: this may be another object, or a poor grip"
            )
        load = Load(phrase, held, tilt_of(arm.pose))
        self.turns.carry(load, arm.pose)
        self.grip = Grip(load, track, arm.pose, gap, tuple(remarks), _hang_error_m(track, self.rig))
        for other, each in list(tracks.items()):
            carried = solid.outside_by(each.solid_at(arm.stamp_s).xy) < 0 and (
                each.located.solid.length < solid.length and each.located.solid.top > solid.bottom
            )
            if other == phrase or carried or same_object(each.located, track.located):
                tracks[other] = each.displaced(each.located_at(arm.stamp_s), arm.stamp_s, True)

    def _on_release(self, grip: Grip, arm: ArmState, tracks: dict[str, Track]) -> None:
        self.grip, self.let_go_at, self.let_go_of = None, arm.pose, grip.load.phrase
        self.grasp_events += 1
        self.turns.let_go()
        if grip.load.phrase not in tracks or (grip.track is None and grip.remarks):
            return
        located = grip.carried(arm)
        hang = float(arm.pose.position[2]) - located.solid.bottom
        on_table = float(self.rig.table.z_at(located.solid.xy)) + hang
        height = float(arm.pose.position[2]) - (self.set_down_z or on_table)
        fell = arm.opening_m < grip.gap_m - _OPENED_M or height > _SET_DOWN_M
        solid, drop_m = located.solid, 0.0 if fell else self.drop_m
        landed = replace(solid, bottom=solid.bottom - drop_m, top=solid.top - drop_m)
        located = replace(located, solid=landed, error_m=located.error_m + 0.005)
        if grip.track and is_flat_dish(grip.track.located.solid):  # which may have dangled
            top = located.solid.bottom + grip.track.located.solid.height
            located = replace(located, solid=replace(located.solid, top=top))
        tracks[grip.load.phrase] = tracks[grip.load.phrase].displaced(located, arm.stamp_s, fell)


def _hang_error_m(track: Track, rig: Rig) -> float:
    """An object ends somewhere between its lowest seen point and the table."""
    located, solid = track.located, track.located.solid
    if not (located.measured or located.heights_measured):
        return located.error_m
    return max(solid.underside - float(rig.table.z_at(solid.xy)), 0.0)
