"""The rig's cameras in a simulated world, each a little away from where the rig says it is."""

import functools
import math
import zlib
from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.typing import NDArray

from motormind_ros.core.geometry import Array, Pose, length
from motormind_ros.core.observations import Mount
from motormind_ros.core.rig import Rig
from motormind_ros.core.settings.sim import SimSettings
from motormind_ros.perception.camera.frame import Frame
from motormind_ros.sim.modelling.mjcf import Image, Layer
from motormind_ros.sim.rendering.renderer import Renderer
from motormind_ros.sim.rendering.sensor import ColourNoise, Drift, Gains, LensModel
from motormind_ros.sim.rendering.shadows import Shadows
from motormind_ros.sim.rendering.stereo import Stereo, StereoMatch
from motormind_ros.sim.world import UNSEEN_SPEED, World, WorldState

Box = tuple[float, float, float, float]  # left, top, right and bottom, as shares of the image

_UNMOVED = 1e-4  # metres or radians: a tenth of a pixel
VISIBLE_PX = 12  # an object that shows fewer pixels has no box
_lens_for = functools.lru_cache(2)(LensModel)


@dataclass(frozen=True, eq=False)
class RenderedFrame:
    """One view of one state of the world, before the noise that differs from frame to frame."""

    camera: str
    snapshot: WorldState
    rgb: Image
    match: StereoMatch | None
    gains: Gains = (1.0, 1.0, 1.0)  # already applied to `rgb`


def _direction(random: np.random.Generator) -> Array:
    drawn = random.standard_normal(3)
    return drawn / length(drawn)


class Cameras:
    """The world's seed draws the calibration errors, the drift and the noise."""

    def __init__(self, world: World, rig: Rig, settings: SimSettings) -> None:
        self.world, self._rig = world, rig
        self._lens = _lens_for(settings)
        self.intrinsics = self._lens.intrinsics
        self._noise = ColourNoise(settings, np.random.default_rng(world.seed))
        table = Layer.WOODEN_TABLE if settings.textures else Layer.PLAIN_TABLE
        layers = [Layer.BODIES, Layer.SIGNALS, table] + [Layer.DECALS] * settings.textures
        self._renderer = Renderer(world.model, self._lens.pinhole, layers)
        self._renderer.sample_one_mipmap()
        strength = settings.shadows
        self._shadows = Shadows(world.model, self._lens, strength) if strength else None
        self._views: dict[str, RenderedFrame] = {}
        self._drifts: dict[str, Drift] = {}
        self._stereos: dict[str, Stereo] = {}
        self._latest: dict[str, RenderedFrame] = {}
        self._in_parent = {}
        for name, camera in rig.cameras.items():
            random = np.random.default_rng([world.seed, zlib.crc32(name.encode())])
            sizes = np.random.default_rng([world.seed, zlib.crc32(name.encode()), 1])
            shift, turn = 1 + settings.calibration_error_spread * sizes.uniform(-1, 1, 2)
            self._in_parent[name] = camera.pose_in_parent.moved(
                _direction(random) * shift * settings.calibration_error_m,
                _direction(random) * turn * math.radians(settings.calibration_error_deg),
            )
            self._drifts[name] = Drift(settings, random)
            if camera.depth:
                self._stereos[name] = Stereo(settings, self._lens.pinhole.focal_px, random)
        # The table is most of the cost of a drawing.
        self._backgrounds = {
            name: self._renderer.background(world.data, self.true_pose(name), table)
            for name, camera in rig.cameras.items()
            if camera.mount is Mount.FIXED
        }

    def capture(self, name: str) -> Frame:
        """One noisy frame of the world as it is now. Depth is in metres, and NaN in its holes."""
        rendered = self.expose(name)
        millimetres, depth_m = self.depth_mm(rendered), None
        if millimetres is not None:
            depth_m = np.where(millimetres > 0, millimetres / 1000, np.nan).astype(np.float32)
        return Frame(name, self.intrinsics, self.colour(rendered), depth_m, self.world.time)

    def expose(self, name: str) -> RenderedFrame:
        """The same exposure as last time, unless something has moved or the gains have drifted."""
        now, view = self.world.snapshot(), self._views.get(name)
        if view is None or not _alike(now, view.snapshot):
            view = self._views[name] = self._draw(name, now)
            self._latest.pop(name, None)
        gains = self._drifts[name].gains(now.time)
        if name not in self._latest or self._latest[name].gains != gains:
            rgb = cv2.transform(view.rgb, np.diag(gains))  # which clips at 255
            self._latest[name] = replace(view, rgb=rgb, gains=gains)
        return self._latest[name]

    def colour(self, rendered: RenderedFrame) -> Image:
        """The RGB image with this frame's noise added."""
        return self._noise.added_to(rendered.rgb)

    def depth_mm(self, rendered: RenderedFrame) -> NDArray[np.uint16] | None:
        """Noisy depth along the optical axis, 0 in its holes. None for a camera without depth."""
        match = rendered.match
        return None if match is None else self._stereos[rendered.camera].depth_mm(match)

    def _draw(self, name: str, now: WorldState) -> RenderedFrame:
        data, pose = self.world.data, self.true_pose(name)
        if name in self._backgrounds:
            rgb, depth_m = self._renderer.over(self._backgrounds[name], data, pose)
        else:
            rgb, depth_m = self._renderer.colour_and_depth(data, pose)
        rgb, depth_m = self._lens.blend(rgb), self._lens.pick(depth_m)
        # The camera's own projector lights a shadow, so the match comes first.
        match = self._stereos[name].match(depth_m, rgb) if name in self._stereos else None
        if self._shadows:
            rgb = self._shadows.cast(rgb, depth_m, data, pose)
        return RenderedFrame(name, now, rgb, match)

    def true_pose_in_parent(self, name: str) -> Pose:
        """What a perfect calibration would write into the rig file."""
        return self._in_parent[name]

    def true_pose(self, name: str, world: World | None = None) -> Pose:
        """Of the optical frame in the base frame."""
        flange = (world or self.world).flange()
        on_wrist = self._rig.cameras[name].mount is Mount.WRIST
        return flange @ self._in_parent[name] if on_wrist else self._in_parent[name]

    def true_boxes(self, name: str, world: World | None = None) -> dict[str, Box]:
        """Around the visible part of each object, in the distorted image."""
        world = world or self.world
        bodies = self._renderer.bodies(world.data, self.true_pose(name, world))
        seen = self._lens.pick(bodies.astype(np.uint16))
        height, width = seen.shape
        boxes = {}
        for item, body in world.bodies.items():
            mask = seen == body
            if np.count_nonzero(mask) >= VISIBLE_PX:
                top, bottom = np.flatnonzero(mask.any(axis=1))[[0, -1]].tolist()
                left, right = np.flatnonzero(mask.any(axis=0))[[0, -1]].tolist()
                boxes[item] = left / width, top / height, (right + 1) / width, (bottom + 1) / height
        return boxes


def _alike(one: WorldState, other: WorldState) -> bool:
    # Speeds count too, or the first frame at rest could carry the truth of one still in motion.
    still = np.allclose(one.qvel, other.qvel, rtol=0, atol=UNSEEN_SPEED)
    return still and np.allclose(one.qpos, other.qpos, rtol=0, atol=_UNMOVED)
