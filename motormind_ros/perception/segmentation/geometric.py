"""Which pixels in and around a box belong to the object."""

import asyncio
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from motormind_ros.core.geometry import Array
from motormind_ros.perception.camera.posed_frame import Shot
from motormind_ros.perception.localization.boxes import Sighting, around
from motormind_ros.perception.scene.robot_geometry import Body
from motormind_ros.perception.segmentation.interface import BoxPrompt, Mask, SegmentRequest
from motormind_ros.perception.segmentation.supports import cuts

_WINDOW_SIGMAS = 5.0  # wide enough to show that a cluster runs on past the box
LEAST_POINTS = 12
_VOXEL_M = 0.005
_MOST_VOXELS = 100
_MOST_PIXELS = 20_000
_GOOD_FIT = 2.6  # in edge sigmas
_LOOSE_FIT = 1.7
_WORTH_A_CUT = 0.4  # in edge sigmas
_COLOURS = 6
_VIVID = 20  # Lab chroma
_ONE_HUE_COST = 0.3  # in edge sigmas, since an object may have two colours


@dataclass(frozen=True, eq=False)
class Patch:
    """An object's surface as one camera measures it."""

    points: Array
    pixels: Array  # column and row of each point
    support_z: float  # what it stands on, as far as this view shows
    cut: bool  # it touched something else, and colour told them apart


class GeometricSegmenter:
    """Masks from depth and colour, with no weights."""

    async def segment(self, request: SegmentRequest) -> list[Mask | None]:
        return await asyncio.to_thread(
            lambda: [
                mask_in_box(request.shot, request.body, each)
                if isinstance(each, BoxPrompt)
                else None
                for each in request.prompts
            ]
        )


def mask_in_box(shot: Shot, body: Body, prompt: BoxPrompt) -> Mask | None:
    """The object that fills a box."""
    if (patch := _chosen(Sighting(shot, "", prompt.box), body)) is None:
        return None
    mask = np.zeros(shot.frame.rgb.shape[:2], bool)
    mask[tuple(patch.pixels.astype(int).T[::-1])] = True
    return mask


def patch_of(sighting: Sighting, body: Body) -> Patch | None:
    """The surface behind a sighting's mask."""
    return _chosen(sighting, body)


def misfit(pixels: Array, sighting: Sighting) -> float:
    """Between the pixels' outline and the box, in edge sigmas."""
    return float(np.sqrt(np.mean(_overshoot(pixels, sighting) ** 2)))


def _overshoot(pixels: Array, sighting: Sighting) -> Array:
    """How far pixels pass each edge of the box, in edge sigmas."""
    return (around(pixels) - sighting.box) * [-1, -1, 1, 1] / sighting.sigma_px


def _window(sighting: Sighting) -> tuple[slice, slice, Array]:
    rows, columns = sighting.window(_WINDOW_SIGMAS)
    count = (rows.stop - rows.start) * (columns.stop - columns.start)
    step = max(1, int(np.sqrt(count / _MOST_PIXELS)))
    rows, columns = slice(rows.start, rows.stop, step), slice(columns.start, columns.stop, step)
    grid = np.mgrid[rows, columns]
    return rows, columns, np.dstack([grid[1], grid[0]]).astype(float)


def _chosen(sighting: Sighting, body: Body) -> Patch | None:
    """The cluster of points above the table that fills the box, if depth shows one."""
    shot = sighting.shot
    if shot.noise_m is None:
        return None
    rows, columns, grid = _window(sighting)
    points, pixels = shot.lift(rows, columns).reshape(-1, 3), grid.reshape(-1, 2)
    kept = body.stands_out(shot, points)
    if kept.sum() < LEAST_POINTS:
        return None
    points, pixels = points[kept], pixels[kept]
    step_m = shot.metres_per_pixel(np.median(points, axis=0)) * columns.step
    chosen = _best_union(clusters(points, 2 * step_m), pixels, sighting)
    cut = False
    fine = shot.camera.fine_depth
    if (
        fine
        and (part := _off_its_support(points, pixels, sighting, 2 * step_m, chosen)) is not None
    ):
        chosen = part
    if chosen is None or _overshoot(pixels[chosen], sighting).max() > _GOOD_FIT:
        colours = _lab(shot.frame.rgb[rows, columns]).reshape(-1, 3)[kept]
        part = _by_colour(colours, points, pixels, sighting, 2 * step_m)
        before = np.inf if chosen is None else misfit(pixels[chosen], sighting)
        if part is not None and misfit(pixels[part], sighting) < before - 0.5:
            chosen, cut = part, True
    if chosen is None or misfit(pixels[chosen], sighting) > _GOOD_FIT + _slack(sighting):
        return None
    own = points[chosen]
    support_z = float(body.rig.table.z_at(own.mean(axis=0)))
    if (cut or fine) and (lowest := float(np.percentile(own[:, 2], 2))) > support_z + 0.012:
        support_z = lowest - 0.003
    return Patch(own, pixels[chosen], support_z, cut)


def _off_its_support(
    points: Array, pixels: Array, sighting: Sighting, voxel_m: float, whole: Mask | None
) -> Mask | None:
    """What fills the box once its support is cut away, if that is plainly a better fit."""
    before = np.inf if whole is None else misfit(pixels[whole], sighting)
    heights = points[_inside(pixels, sighting, 0.0), 2]
    if before < _WORTH_A_CUT or not len(heights):
        return None
    fits = []
    for kept in cuts(points, heights, sighting.shot.pose.position):
        parts = clusters(points[kept], voxel_m) if kept.any() else []
        if (chosen := _best_union(parts, pixels[kept], sighting)) is not None:
            kept[kept] = chosen
            fits.append((misfit(pixels[kept], sighting), kept))
    least = min((fit for fit, _ in fits), default=np.inf)
    if least > min(before - _WORTH_A_CUT, _LOOSE_FIT):
        return None
    return next(kept for fit, kept in fits if fit < least + _WORTH_A_CUT / 4)


def _slack(sighting: Sighting) -> float:
    """A large object loses more of its outline to holes and to the table."""
    return float(0.1 * np.mean((sighting.box[2:] - sighting.box[:2]) / sighting.sigma_px[:2]))


def clusters(points: Array, voxel_m: float) -> list[Mask]:
    """Connected in space. Pixels that touch in the image may be far apart."""
    cells = np.floor((points - points.mean(axis=0)) / max(voxel_m, _VOXEL_M)).astype(int)
    cells = np.clip(cells, -_MOST_VOXELS, _MOST_VOXELS)
    cells -= cells.min(axis=0)
    filled = np.zeros(cells.max(axis=0) + 1, dtype=bool)
    filled[tuple(cells.T)] = True
    return largest(ndimage.label(filled, np.ones((3, 3, 3)))[0][tuple(cells.T)])


def largest(labels: NDArray[np.int32]) -> list[Mask]:
    """The largest groups of equal labels, apart from label 0."""
    counts = np.bincount(labels, minlength=1)
    counts[0] = 0
    return [labels == each for each in np.argsort(-counts)[:12] if counts[each] >= LEAST_POINTS]


def _inside(pixels: Array, sighting: Sighting, sigmas: float) -> Mask:
    wide = sighting.box + sigmas * sighting.sigma_px * [-1, -1, 1, 1]
    return np.asarray(((pixels >= wide[:2]) & (pixels <= wide[2:])).all(axis=1))


def _best_union(parts: list[Mask], pixels: Array, sighting: Sighting) -> Mask | None:
    """The part that fits the box best, with those that complete it. Holes can split an object."""
    near = _inside(pixels, sighting, 1.5)
    parts = [part for part in parts if near[part].sum() >= LEAST_POINTS / 2]
    if not parts:
        return None
    chosen = min(parts, key=lambda part: misfit(pixels[part], sighting))
    for part in parts:
        before = misfit(pixels[chosen], sighting)
        needed = before > _LOOSE_FIT and part.sum() > 0.05 * chosen.sum()
        if needed and misfit(pixels[chosen | part], sighting) < before - 0.6:
            chosen = chosen | part
    return chosen


def _lab(rgb: NDArray[np.uint8]) -> Array:
    # Shading changes lightness far more than hue.
    return cv2.cvtColor(np.ascontiguousarray(rgb), cv2.COLOR_RGB2LAB) * np.array([0.3, 1.0, 1.0])


def _palette(colours: Array) -> NDArray[np.intp]:
    """The index of each colour in a small palette whose entries lie far apart."""
    centres = [np.median(colours, axis=0)]
    distances = np.linalg.norm(colours - centres[0], axis=1)[None]
    while len(centres) < _COLOURS:
        nearest = distances.min(axis=0)
        odd = np.argsort(nearest)[-min(LEAST_POINTS, len(nearest))]  # not a lone pixel
        if nearest[odd] < 10:
            break
        centres.append(colours[odd])
        distances = np.vstack([distances, np.linalg.norm(colours - centres[-1], axis=1)])
    return distances.argmin(axis=0)


def _own_colours(colours: Array, pixels: Array, sighting: Sighting) -> Mask:
    """The pixels whose colour is common in the box and rare around it."""
    index = _palette(colours)
    inside, beyond = _inside(pixels, sighting, 1.0), ~_inside(pixels, sighting, 2.5)
    within = np.bincount(index[inside], minlength=_COLOURS) / max(inside.sum(), 1)
    without = np.bincount(index[beyond], minlength=_COLOURS) / max(beyond.sum(), 1)
    return (within > 3 * without)[index] & ~beyond


def _by_colour(
    colours: Array, points: Array, pixels: Array, sighting: Sighting, voxel_m: float
) -> Mask | None:
    """An object in, on or against another one."""
    own = _own_colours(colours, pixels, sighting)
    # A small neighbour is as rare around the box as the object, so each hue is also tried alone.
    hues = np.arctan2(colours[:, 2] - 128, colours[:, 1] - 128)
    vivid = own & (np.hypot(colours[:, 1] - 128, colours[:, 2] - 128) > _VIVID)
    first = np.cos(hues - np.sort(hues[vivid])[vivid.sum() // 2]) > 0.8 if vivid.any() else vivid
    options = [(own, 0.0)]
    if min((vivid & first).sum(), (vivid & ~first).sum()) > 0.15 * own.sum():
        options += [(vivid & first, _ONE_HUE_COST), (vivid & ~first, _ONE_HUE_COST)]
    fits = []
    for mask, cost in options:
        if mask.sum() >= LEAST_POINTS:
            chosen = _best_union(clusters(points[mask], voxel_m), pixels[mask], sighting)
            if chosen is not None:
                mask[mask] = chosen
                fits.append((misfit(pixels[mask], sighting) + cost, mask))
    return min(fits, key=lambda fit: fit[0])[1] if fits else None


def silhouette(sighting: Sighting) -> Array | None:
    """The object's pixels (N, 2) by colour alone, if they fill the box."""
    rows, columns, grid = _window(sighting)
    pixels = grid.reshape(-1, 2)
    if len(pixels) < LEAST_POINTS:
        return None
    colours = _lab(sighting.shot.frame.rgb[rows, columns]).reshape(-1, 3)
    own = _own_colours(colours, pixels, sighting).reshape(grid.shape[:2])
    parts = largest(ndimage.label(own, np.ones((3, 3)))[0].ravel())[:6]
    chosen = _best_union(parts, pixels, sighting)
    if chosen is None or misfit(pixels[chosen], sighting) > 0.7 * _GOOD_FIT:
        return None
    return pixels[chosen]
