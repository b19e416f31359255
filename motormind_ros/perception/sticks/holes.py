"""The hole that an insertion aims at, and whether what was put into it is still there."""

import math
from dataclasses import dataclass

import numpy as np

from motormind_ros.core.formatting import mm
from motormind_ros.core.geometry import Array, Pose, length
from motormind_ros.core.observations import Measurement
from motormind_ros.core.values import Truth
from motormind_ros.perception.localization.solid import Located, Solid, wrapped
from motormind_ros.perception.pointing.destination import heading_period

PLAY_M = 0.003  # all round a peg, for an arm that does not yield
_LYING = 0.8  # a peg that shows this share of its length across the axis is not in the hole


@dataclass(frozen=True, eq=False)
class Hole:
    """In the base frame, in metres. The mouth's z is the outward normal of its face."""

    mouth: Pose
    radius_m: float
    receiver: Solid  # as it stood when the hole was measured
    peg_m: float  # the length of what goes in

    @property
    def inwards(self) -> Array:
        return np.asarray(-self.mouth.rotation[:, 2])

    def has_moved(self, receiver: Solid, slack_m: float = PLAY_M) -> bool:
        """Whether the receiver, as it is now, may have taken the mouth farther than this."""
        then = self.receiver
        turn_rad = 0.0 if then.round else wrapped(receiver.yaw - then.yaw, heading_period(then))
        swing_m = abs(turn_rad) * length(self.mouth.position[:2] - then.xy)
        return length(receiver.xy - then.xy) + swing_m > slack_m

    def holds(self, peg: Located, receiver: Located | None) -> Measurement:
        """Whether the part of the peg that the cameras show stands out of the mouth."""
        solid, mouth = peg.solid, self.mouth.position
        if receiver and self.has_moved(receiver.solid, 2 * receiver.error_m):
            if (gap_m := solid.gap_to(receiver.solid)) > peg.error_m + receiver.error_m:
                return Measurement(Truth.FALSE, f"it is now {mm(gap_m)} from the receiver")
            return Measurement(Truth.UNKNOWN, "the receiver has moved since")
        above_m = max(mouth[2] - solid.top, solid.bottom - mouth[2], 0.0)
        off_m = math.hypot(max(float(solid.outside_by(mouth)), 0.0), above_m)
        if off_m > max(self.radius_m, peg.error_m):
            truth = Truth.FALSE if off_m > self.radius_m + 2 * peg.error_m else Truth.UNKNOWN
            return Measurement(truth, f"it is now {mm(off_m)} from the hole")
        if self._across_m(solid) > max(_LYING * self.peg_m, 2 * self.radius_m + peg.error_m):
            return Measurement(Truth.UNKNOWN, "it may now lie across the hole")
        return Measurement(Truth.TRUE, "it stands out of the hole")

    def _across_m(self, solid: Solid) -> float:
        x, y, z = self.inwards
        return solid.length if abs(z) > 0.5 else 2 * solid.radius_towards(np.array([-y, x]))
