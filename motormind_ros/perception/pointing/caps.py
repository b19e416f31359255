"""The cap of a button, measured well enough to press it without feeling it.

Each view's height comes from the middle of the cap as that view shows it, so an error of
calibration across the cap does not bring its edge or its surround into the figure.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from motormind_ros.core.errors import NoAnchor
from motormind_ros.core.geometry import Array, length, vector
from motormind_ros.perception.camera.posed_frame import PosedFrame
from motormind_ros.perception.localization.fusion import SIGMAS_95
from motormind_ros.perception.scene.robot_geometry import RobotGeometry

_UP = vector(z=1)
_LEVEL_RAD = math.radians(20)  # so small a patch gives its normal no better
_WINDOW_M = 0.07  # around the first guess: a large cap, and what surrounds it
_CAP_M = 0.028  # the largest radius of a cap; a wider surface is pressed where it was pointed at
_GUESS_M = 0.008  # the first guess's height is at most this far off
_OVER_HOUSING_M = 0.03  # or so much too low, if it is the height of a wide housing
_LEAST_BAND_M = 0.002  # points this near to the cap's plane are on it, however low the noise
_CORE = 0.5  # the share of a cap's points, from its middle outwards, that give its height
_LEAST_POINTS = 12
_SURROUND_M = (0.007, 0.018)  # beyond the cap's edge: past its smear, and under the fingers
_ROW = 1.6  # what is this much longer than wide may be several caps, which depth has joined
_LEAST_ERROR_M = 0.001  # depth has a bias that no number of pixels averages out


@dataclass(frozen=True, eq=False)
class Cap:
    """A surface to press, in the base frame. The lengths are in metres."""

    centre: Array
    normal: Array  # out of the surface
    radius_m: float
    proud_m: float  # how far it stands out from what surrounds it
    error_m: float  # along the normal; meant to cover the truth 19 times in 20
    aside_m: float = 0.0  # the error across it
    edge_m: float = _CAP_M  # the radius within which it is taken to be one cap
    # For each view, from its centre to the points (N, 3) that stand out from its surround.
    raised: tuple[Array, ...] = ()
    tall_m: float = 0.0  # over the median of its surround, which is what it stands on
    housed: float = 1.0  # the share of its surround that is level with that, as a panel is

    def is_crowded(self, tool: Array, half_m: Array, stroke_m: float, own_m: float) -> bool:
        """Whether fingertips would meet something else, such as the next button, in a stroke.

        `tool` is their rotation and `half_m` their half sides. The cap reaches at most `own_m`.
        Each view smears the cap another way, so half of them must show it.
        """

        def shows(raised: Array) -> bool:
            across = (raised @ tool)[raised @ self.normal > -stroke_m, :2]
            other = np.linalg.norm(across, axis=1) > min(own_m, self.edge_m) + _SURROUND_M[0]
            beside_m = np.linalg.norm(np.maximum(np.abs(across) - half_m, 0.0), axis=1)
            return bool((other & (beside_m < self.aside_m)).sum() >= _LEAST_POINTS)

        return sum(map(shows, self.raised)) >= max(len(self.raised) / 2, 1)


def measure_cap(
    guess: Array, normal: Array | None, posed_frames: Sequence[PosedFrame], robot: RobotGeometry
) -> Cap:
    """The cap at about this point. Raises `NoAnchor` if no view's depth shows it."""
    if normal is None or normal[2] > math.cos(_LEVEL_RAD):
        normal = _UP
    views = [
        (cap, posed) for posed in posed_frames if (cap := _in_view(guess, normal, posed, robot))
    ]
    if not views and robot.rig.arm.compliant:  # as when the arm hides it; the guess will do
        return Cap(guess, normal, _CAP_M, 0.0, _GUESS_M)
    if not views:
        raise NoAnchor("no depth shows the surface to press, so its height is not known")
    caps = [cap for cap, _ in views]
    weights = np.array([posed.depth_sigma(posed.depth_of(guess)) for _, posed in views]) ** -2.0
    centre = np.average([each.centre for each in caps], axis=0, weights=weights)
    spread_m = max(abs(float((each.centre - centre) @ normal)) for each in caps)
    error_m = max(sum(each.error_m**-2 for each in caps) ** -0.5, spread_m, _LEAST_ERROR_M)
    radius_m = float(np.median([each.radius_m for each in caps]))
    return Cap(
        centre,
        normal,
        radius_m,
        float(np.median([each.proud_m for each in caps])),
        error_m,
        min(each.aside_m for each in caps),
        float(np.median([each.edge_m for each in caps])),
        tuple(each.raised[0] for each in caps),
        float(np.median([each.tall_m for each in caps])),
        float(np.median([each.housed for each in caps])),
    )


def _in_view(guess: Array, normal: Array, posed: PosedFrame, robot: RobotGeometry) -> Cap | None:
    if not (posed.has_depth and posed.shows(guess)):
        return None
    reach_px = _WINDOW_M / posed.metres_per_pixel(guess)
    rows, columns = posed.nearest_pixels(posed.project(guess) + np.array([[-reach_px], [reach_px]]))
    points = posed.deproject(slice(*rows), slice(*columns)).reshape(-1, 3)
    points = points[np.isfinite(points[:, 2])]
    points = points[~robot.covers(points)]
    heights = (points - guess) @ normal
    across = points - guess - heights[:, None] * normal
    sigma_m = float(posed.depth_sigma(posed.depth_of(guess)))
    central = (np.linalg.norm(across, axis=1) < _CAP_M / 2) & (heights > -_GUESS_M)
    if (near := central & (heights < _GUESS_M)).sum() < _LEAST_POINTS:
        near = central & (heights < _OVER_HOUSING_M)
    if near.sum() < _LEAST_POINTS:
        return None
    level, middle = float(np.percentile(heights[near], 75)), vector()  # its side lies lower
    band_m = max(2 * sigma_m, _LEAST_BAND_M)
    for _ in range(4):
        apart = np.linalg.norm(across - middle, axis=1)
        on = (apart < _CAP_M) & (np.abs(heights - level) < band_m)
        if on.sum() < _LEAST_POINTS:
            return None
        middle = across[on].mean(axis=0)
        apart = np.linalg.norm(across - middle, axis=1)
        core = on & (apart <= np.quantile(apart[on], _CORE))
        level = float(np.median(heights[core]))
    radius_m = float(np.quantile(apart[on], _CORE)) / math.sqrt(_CORE)
    around = heights[(apart > radius_m + _SURROUND_M[0]) & (apart < radius_m + _SURROUND_M[1])]
    around = around if len(around) >= _LEAST_POINTS else np.array([level])
    proud_m, tall_m = (level - float(np.percentile(around, each)) for each in (75, 50))
    housed = float((np.abs(around - level + tall_m) < band_m).mean())
    # Levelling on the table has taken the calibration's error out of heights, and only of those.
    shift_m = posed.calibration_sigma(guess) * length(normal[:2])
    error_m = SIGMAS_95 * math.hypot(sigma_m / 2, shift_m)
    centre, aside_m = guess + middle + level * normal, SIGMAS_95 * posed.calibration_sigma(guess)
    raised = points[heights > level - proud_m + 2 * band_m] - centre
    narrow_m, long_m = 2 * np.sqrt(np.linalg.eigvalsh(np.cov(across[on].T))[1:].clip(0))
    edge_m = float(narrow_m) if long_m > _ROW * narrow_m else radius_m
    proud_m = max(proud_m, 0.0)
    return Cap(
        centre, normal, radius_m, proud_m, error_m, aside_m, edge_m, (raised,), tall_m, housed
    )
