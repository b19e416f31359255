"""The rig's cameras in a LIBERO scene. A view is drawn only when the physics has changed.

A camera with `fine_depth` is exact. Any other has the twin's D455 noise in its colour and depth.
"""

import math
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from motormind_ros.core.geometry import Pose
from motormind_ros.core.observations import Mount
from motormind_ros.core.plan import Relation
from motormind_ros.core.rig import Rig
from motormind_ros.core.settings.sim import SimSettings
from motormind_ros.perception.camera.frame import Frame, Intrinsics
from motormind_ros.sim.cameras import VISIBLE_PX, Box
from motormind_ros.sim.engine import mujoco
from motormind_ros.sim.libero.goal import goal_of
from motormind_ros.sim.libero.objects import LiberoObject, objects_in, outwards
from motormind_ros.sim.libero.world import LiberoWorld
from motormind_ros.sim.rendering.renderer import Pinhole, Renderer
from motormind_ros.sim.rendering.sensor import ColourNoise
from motormind_ros.sim.rendering.stereo import Stereo, StereoMatch
from motormind_ros.sim.scene import Scene
from motormind_ros.sim.stand_in.frame_lookup import FrameArchive, FrameTruth
from motormind_ros.sim.tasks.truth import Fact

_FOV_DEG = {Mount.FIXED: 45.0, Mount.WRIST: 75.0}  # vertical, as LIBERO's own
_LARGEST_TEXTURE_PX = 1024  # larger ones take seconds to load, and show no more from here
_CAPACITY = 1000


@dataclass(frozen=True, eq=False)
class _State:
    qpos: NDArray[np.float64]
    facts: frozenset[Fact]
    lifted: frozenset[str]


class LiberoCameras(FrameArchive):
    """Renders each camera, and keeps the truth of every frame for the stand-in."""

    def __init__(self, world: LiberoWorld, rig: Rig, settings: SimSettings) -> None:
        super().__init__(_CAPACITY)
        self._world, self._rig = world, rig
        self._objects = objects_in(world)
        self.libero_goal = goal_of(world, self._objects)
        self._frames: dict[str, tuple[int, Frame]] = {}
        self._size = width, height = settings.image_width_px, settings.image_height_px
        random = np.random.default_rng(world.seed)
        self._matches: dict[str, StereoMatch] = {}
        self._noises = {
            name: (ColourNoise(settings, random), Stereo(settings, self._lens(name).fx, random))
            for name, camera in rig.cameras.items()
            if not camera.fine_depth
        }
        _shrink_textures(world.model)
        world.model.vis.quality.shadowsize = 0
        world.model.vis.quality.offsamples = 0  # or depth and ids would be blended at edges
        self._renderer = Renderer(world.model, Pinhole(width, height, 1.0), groups=[1, 2])

    @property
    def scene(self) -> Scene:
        """The objects' names and phrases. Nothing can be built from it."""
        return self.libero_goal.scene

    def frame(self, name: str) -> Frame:
        """A camera's image, and its depth in metres, which is 0 in its holes."""
        exact = self._exact(name)
        if name not in self._noises:
            return exact
        colour, stereo = self._noises[name]
        depth_m = np.divide(stereo.depth_mm(self._matches[name]), 1000, dtype=np.float32)
        return replace(exact, rgb=colour.added_to(exact.rgb), depth_m=depth_m)

    def _lens(self, name: str) -> Intrinsics:
        width, height = self._size
        fov_rad = math.radians(_FOV_DEG[self._rig.cameras[name].mount])
        focal = height / 2 / math.tan(fov_rad / 2)
        return Intrinsics(width, height, focal, focal, (width - 1) / 2, (height - 1) / 2)

    def _exact(self, name: str) -> Frame:
        """Kept, so that the stand-in knows it later."""
        world = self._world
        if name in self._frames and self._frames[name][0] == world.version:
            return self._frames[name][1]
        lens = self._lens(name)
        drawn = self._renderer.colour_and_depth(world.data, self._pose(name, world.data), lens.fx)
        rgb, depth_m = drawn[0][::-1].copy(), drawn[1][::-1].copy()
        frame = Frame(name, lens, rgb, depth_m)
        self._frames[name] = world.version, frame
        if name in self._noises:
            self._matches[name] = self._noises[name][1].match(depth_m, rgb)
        self.keep(rgb, partial(self._frame_truth, name, lens, self._state()))
        return frame

    def _pose(self, name: str, data: Any) -> Pose:
        """In LIBERO's world frame."""
        return self._rig.camera_in_base(name, self._world.tcp(data)).moved(self._world.origin)

    def _state(self) -> _State:
        world, model = self._world, self._world.model
        touching = model.geom_bodyid[world.data.contact.geom]
        fingers = [
            {model.body(f"gripper0_{each}").id for each in (finger, f"finger_joint{number}_tip")}
            for number, finger in ((1, "leftfinger"), (2, "rightfinger"))
        ]
        facts: set[Fact] = set()
        lifted = set()
        for name, entity in self._objects.items():
            own = np.isin(touching, entity.bodies)
            others = set(touching[own[:, ::-1] & ~own].tolist())
            if entity.movable and all(others & finger for finger in fingers):
                facts.add((Relation.HELD, name, ""))
                lifted |= {name} if others <= fingers[0] | fingers[1] else set()
            elif entity.movable:
                facts.add((Relation.RELEASED, name, ""))
        for condition in self.libero_goal.conditions:
            if (
                world.holds(condition.predicate)
                and (Relation.HELD, condition.subject, "") not in facts
            ):
                facts.add((condition.relation, condition.subject, condition.reference))
            if f"{condition.reference}_handle" in self._objects and world.holds(
                ("open", condition.reference)
            ):
                facts.add((Relation.OTHER, f"{condition.reference}_handle", ""))
        return _State(world.data.qpos.copy(), frozenset(facts), frozenset(lifted))

    def _frame_truth(self, camera: str, lens: Intrinsics, state: _State) -> FrameTruth:
        world, then = self._world, mujoco.MjData(self._world.model)
        then.qpos[:] = state.qpos
        mujoco.mj_kinematics(world.model, then)
        pose = self._pose(camera, then)
        bodies, depth_m = (e[::-1] for e in self._renderer.bodies_and_depth(then, pose, lens.fx))
        boxes: dict[str, Box] = {}
        for name, entity in self._objects.items():
            pixels = np.argwhere(np.isin(bodies, entity.bodies))[:, ::-1]
            if entity.beyond_m is not None and len(pixels):
                points = lens.rays(pixels) * depth_m[pixels[:, 1], pixels[:, 0], None]
                pixels = pixels[self._is_beyond(entity, then, pose.apply(points))]
            if len(pixels) >= VISIBLE_PX:
                corners = np.array([pixels.min(axis=0), pixels.max(axis=0) + 1]) / self._size
                left, top, right, bottom = corners.ravel().tolist()
                boxes[name] = left, top, right, bottom
        places = {name: then.xpos[self._objects[name].bodies[0]] - world.origin for name in boxes}
        return FrameTruth(
            camera,
            boxes,
            frozenset(fact for fact in state.facts if {*fact[1:]} <= {*boxes, ""}),
            state.lifted & boxes.keys(),
            {name: tuple(place.tolist()) for name, place in places.items()},
            tool=world.tcp(then),
        )

    def _is_beyond(self, entity: LiberoObject, data: Any, points: Any) -> Any:
        assert entity.joint is not None
        body = data.body(entity.bodies[0])
        out = body.xmat.reshape(3, 3) @ outwards(self._world.model, entity.joint)
        return (points - body.xpos) @ out > entity.beyond_m


def _shrink_textures(model: Any) -> None:
    for index in np.flatnonzero(model.tex_type == mujoco.mjtTexture.mjTEXTURE_2D):
        shape = model.tex_height[index], model.tex_width[index], model.tex_nchannel[index]
        if (factor := int(max(shape[:2])) // _LARGEST_TEXTURE_PX) > 1:
            stored = model.tex_data[model.tex_adr[index] :][: np.prod(shape)]
            size = shape[1] // factor, shape[0] // factor
            small = cv2.resize(stored.reshape(shape), size, interpolation=cv2.INTER_AREA)
            stored[: small.size] = small.ravel()
            model.tex_width[index], model.tex_height[index] = size
