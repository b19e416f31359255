"""How far each arm's joints turn: the least and the greatest angle of each, from the base on."""

import math

import numpy as np

# As xarm_ros2's description gives them.
XARM6_RAD = np.array(
    [
        (-math.tau, math.tau),
        (-2.059, 2.0944),
        (-3.927, 0.19198),
        (-math.tau, math.tau),
        (-1.69297, math.pi),
        (-math.tau, math.tau),
    ]
)
# By `arm.kind`, in whole degrees.
JOINT_LIMITS_DEG = {
    "xarm6": tuple((round(low), round(high)) for low, high in np.degrees(XARM6_RAD).tolist()),
    "libero_panda": (
        (-166, 166), (-101, 101), (-166, 166), (-176, -4), (-166, 166), (-1, 215), (-166, 166),
    ),
}  # fmt: skip
