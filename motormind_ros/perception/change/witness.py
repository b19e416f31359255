"""The cells that showed an object when it was located, and whether they still do."""

import math
from dataclasses import dataclass

import numpy as np

from motormind_ros.core.geometry import Array, length
from motormind_ros.perception.change.grid import Cells, Grid, Layer, Mask, differ
from motormind_ros.perception.change.space import Space
from motormind_ros.perception.localization.solid import Solid

_FEWEST, _MOST = 6, 150
_ABOVE_SUPPORT = 0.3  # of its height; lower points are hard to tell from what it stands on
_SEARCH_STEP_M = 0.005
_NEIGHBOURS = np.array([(-0.4, -0.4), (-0.4, 0.4), (0.4, -0.4), (0.4, 0.4)])[:, None, None]
_SURROUND_M = 0.02
_NOTICED_M = 0.012  # beyond the drift that is allowed
_GONE_SHARES = 0.12, 0.35  # of the witnesses, for a long object and for a short one


@dataclass(frozen=True, eq=False)
class Witnesses:
    grid: Grid
    points: Array
    tone: Layer
    time_s: float
    gone_share: float

    @classmethod
    def of(
        cls, grid: Grid, cells: Cells, solid: Solid, error_m: float, robot: Space
    ) -> "Witnesses | None":
        """None if this camera shows too little of the object."""
        space = Space.around(solid).grown(error_m + 0.005)
        where = grid.outline(space)
        if grid.has_depth:
            where &= np.isfinite(cells.depth_m)
            points = grid.lift(where, cells.depth_m)
            own = (space.gaps(points) < 0) & (robot.gaps(points) > 0)
            own &= points[:, 2] > solid.bottom + _ABOVE_SUPPORT * solid.height
        else:
            depth_m = grid.depth_to(float(solid.centre[2]))
            free = ~grid.outline(robot) & np.isfinite(depth_m)
            around = grid.outline(space.grown(_SURROUND_M)) & ~where & free
            where &= free
            if not (around.any() and where.any()):
                return None
            points = grid.lift(where, depth_m)
            own = differ(cells.tone[where][None], np.median(cells.tone[around], axis=0))[0]
        if own.sum() < _FEWEST:
            return None
        kept = np.flatnonzero(own)[:: math.ceil(own.sum() / _MOST)]
        share = float(np.clip(_NOTICED_M / solid.length, *_GONE_SHARES))
        return cls(grid, points[kept], cells.tone[where][kept], cells.time_s, share)

    def miss_it(self, cells: Cells, hidden: Mask, velocity: Array, drift_m: float) -> bool:
        """Whether the object is nowhere within `drift_m` of where its velocity has taken it."""
        travel = np.append(velocity, 0.0) * (cells.time_s - self.time_s)
        points = self.points + travel
        places, depth_m = self.grid.find(points)
        if not self._gone(cells, hidden, places[None], depth_m[None])[0]:
            return False
        drift_m += 0.15 * length(travel)  # a measured velocity is not exact
        steps = np.linspace(-drift_m, drift_m, 2 * min(math.ceil(drift_m / _SEARCH_STEP_M), 4) + 1)
        shifts = np.array([(x, y, 0) for x in steps for y in steps if math.hypot(x, y) <= drift_m])
        middle = points.mean(axis=0)
        moved, farther_m = self.grid.find(np.vstack([middle, middle + shifts]))
        places = places + (moved[1:] - moved[0])[:, None]
        depth_m = depth_m + (farther_m[1:] - farther_m[0])[:, None]
        return bool(self._gone(cells, hidden, places, depth_m).all())

    def _gone(self, cells: Cells, hidden: Mask, places: Array, depth_m: Array) -> Mask:
        """For each of several guesses at where the witnesses are, whether the frame denies it."""
        # A witness falls between four cells, and any blend of them may be what it showed.
        at, each_in_view = self.grid.index(places + _NEIGHBOURS)
        tones, in_view = cells.tone[at], each_in_view.all(axis=0)
        nearest = np.clip(self.tone, tones.min(axis=0), tones.max(axis=0))
        gone = differ(nearest, self.tone) & ~hidden[at].any(axis=0)
        if self.grid.has_depth:
            # Whatever hides an object is nearer than it. So seeing through its surface is proof,
            # wherever the arm may be.
            beyond_m = np.fmin.reduce(cells.depth_m[at]) - depth_m
            tolerance_m = self.grid.tolerance_m(depth_m)
            gone = (beyond_m > tolerance_m) | (gone & (beyond_m > -tolerance_m))
        count = (gone & in_view).sum(axis=1)
        return np.asarray(count >= max(self.gone_share * len(self.points), _FEWEST - 2))
