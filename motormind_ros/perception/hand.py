"""What the jaws hold. It follows every arm state, since one batch may close, lift and more."""

from dataclasses import dataclass, replace

import numpy as np

from motormind_ros.core.geometry import Pose
from motormind_ros.core.motion import ArmState
from motormind_ros.core.rig import Rig
from motormind_ros.core.values import Truth
from motormind_ros.perception.body import Load, in_base
from motormind_ros.perception.grasp import as_held, is_rim_grip
from motormind_ros.perception.solid import Solid
from motormind_ros.perception.tracks import Track, same_object

_OPENED_M = 0.003
_WITHIN_GRASP_M = 0.02
_SHUT_M = 0.006
_UNKNOWN_HANG_M = 0.04
_SET_DOWN_M = 0.03  # from higher up, nobody knows where it came to rest


@dataclass(frozen=True, eq=False)
class Grip:
    load: Load
    track: Track | None  # as it lay; None if the jaws closed on something that was never located
    taken_at: Pose
    gap_m: float
    remarks: tuple[str, ...]


@dataclass
class Hand:
    rig: Rig
    grip: Grip | None = None
    aiming_at: str = ""  # the phrase of the pick that is under way
    set_down_z: float | None = None  # the TCP height that the planned placement has
    let_go_at: Pose | None = None

    def feel(self, arm: ArmState, tracks: dict[str, Track]) -> None:
        """Move, or cast doubt on, the tracks that this state of the arm affects."""
        if self.grip is None:
            if arm.hold is Truth.TRUE:
                self._take(arm, tracks)
            elif arm.opening_m < _SHUT_M:
                self._nudge(arm, tracks)
        elif arm.hold is not Truth.TRUE:
            opened = arm.opening_m > self.grip.gap_m + _OPENED_M
            if opened or arm.hold is Truth.FALSE:
                self._let_go(self.grip, arm, tracks)

    def _touched(self, arm: ArmState, tracks: dict[str, Track]) -> list[str]:
        tip = arm.pose.position
        return [
            phrase
            for phrase, track in tracks.items()
            if tip[2] < track.located.solid.top + self.rig.gripper.tip_beyond_tcp_m + 0.005
            and track.located.solid.outside_by(tip) < _WITHIN_GRASP_M + track.located.error_m / 2
        ]

    def _nudge(self, arm: ArmState, tracks: dict[str, Track]) -> None:
        """Closed fingers that stand where an object stood have pushed it away."""
        for phrase in self._touched(arm, tracks):
            if tracks[phrase].located.solid.outside_by(arm.pose.position) < 0.004:
                tracks[phrase] = replace(tracks[phrase], stale=True, moved=True)

    def _take(self, arm: ArmState, tracks: dict[str, Track]) -> None:
        touched = self._touched(arm, tracks)
        touched.sort(key=lambda each: (each != self.aiming_at, tracks[each].located.solid.length))
        gap, self.let_go_at, self.set_down_z = arm.opening_m, None, None
        if not touched:
            floor = float(self.rig.table.z_at(arm.pose.position))
            hang = min(_UNKNOWN_HANG_M, float(arm.pose.position[2]) - floor)
            side = max(gap, self.rig.gripper.finger_width_m)
            load = Load(self.aiming_at, Solid(np.zeros(2), -hang, 0.01, side, side))
            doubt = "the jaws closed on something where no object was located; its size is a guess"
            self.grip = Grip(load, None, arm.pose, gap, (doubt,))
            return
        phrase, track = touched[0], tracks[touched[0]]
        solid = track.located.solid
        held = as_held(solid, arm.pose, gap, self.rig)
        remarks = []
        if self.aiming_at and phrase != self.aiming_at:
            remarks.append(f"the jaws closed where '{phrase}' was, not '{self.aiming_at}'")
        expected = 2 * held.radius_towards(np.array([0.0, 1.0]))
        slack = 0.008 + 0.2 * expected + (0.0 if track.located.measured else track.located.error_m)
        if not is_rim_grip(solid, gap, self.rig) and abs(gap - expected) > slack:
            remarks.append(
                f"the jaws stopped {gap * 1e3:.0f} mm apart, but '{phrase}' measured "
                f"{expected * 1e3:.0f} mm across: this may be another object, or a poor grip"
            )
        self.grip = Grip(Load(phrase, held), track, arm.pose, gap, tuple(remarks))
        for other, each in list(tracks.items()):
            carried = solid.outside_by(each.located.solid.xy) < 0 and (
                each.located.solid.length < solid.length and each.located.solid.top > solid.bottom
            )
            if other == phrase or carried or same_object(each.located, track.located):
                tracks[other] = replace(each, stale=True, moved=True, surfaces=())

    def _let_go(self, grip: Grip, arm: ArmState, tracks: dict[str, Track]) -> None:
        self.grip, self.let_go_at = None, arm.pose
        if grip.track is None or grip.load.phrase not in tracks:
            return
        solid = in_base(grip.load.solid, arm.pose)
        on_table = float(self.rig.table.z_at(solid.xy)) + grip.load.hang
        height = float(arm.pose.position[2]) - (self.set_down_z or on_table)
        fell = arm.opening_m < grip.gap_m - _OPENED_M or height > _SET_DOWN_M
        located = replace(grip.track.located, solid=solid, method="carried", disagreement_m=0.0)
        located = replace(located, error_m=located.error_m + 0.005)
        confirmed = grip.track.confirmed
        tracks[grip.load.phrase] = Track(
            grip.track.label, located, confirmed=confirmed, moved=True, stale=fell
        )
