"""Every shape collides as it is drawn."""

import math

import numpy as np
import pytest
from support.world import RIG, pick, place, wait

from motormind_ros.core.geometry import Pose, from_rpy, length, vector
from motormind_ros.core.plan import Relation
from motormind_ros.sim.engine import mujoco
from motormind_ros.sim.modelling.mjcf import UNSEEN
from motormind_ros.sim.scene import Item, Scene, Shape
from motormind_ros.sim.tasks.truth import reach_along, relations
from motormind_ros.sim.world import World

SIZES_MM = {
    Shape.BATTERY: (50, 14.5, 14.5),
    Shape.BLOCK: (40, 30, 20),
    Shape.BOTTLE: (42, 42, 110),
    Shape.BOWL: (160, 160, 50),
    Shape.BOX: (160, 140, 50),
    Shape.CAN: (50, 50, 80),
    Shape.CORN: (110, 34, 34),
    Shape.COVER: (58, 58, 60),
    Shape.CUP: (58, 58, 100),
    Shape.CYLINDER: (40, 40, 100),
    Shape.FRUIT: (56, 56, 56),
    Shape.LAMP: (56, 56, 100),
    Shape.MUG: (56, 56, 62),
    Shape.PLATE: (190, 190, 16),
    Shape.SPONGE: (75, 45, 28),
}


def world_of(*shapes):
    objects = {
        shape.value: Item(
            shape=shape,
            size_m=tuple(np.divide(SIZES_MM[shape], 1000)),
            mass_kg=0.05,
            colour=(1, 0, 0),
            phrases=(shape.value,),
            position_m=(0.4, 0.2 * index - 0.1),
            yaw_deg=0,
        )
        for index, shape in enumerate(shapes)
    }
    return World(Scene(version=1, objects=objects), RIG, 0)


def surface(world, geoms, origins, directions):
    """Where each ray first meets these geoms."""
    model, data, groups = world.model, world.data, world.model.geom_group.copy()
    model.geom_group[:] = ~geoms
    only, hit = np.array([1, 0, 0, 0, 0, 0], np.uint8), np.zeros(1, np.int32)
    rays = zip(origins, directions, strict=True)
    reach = np.array([mujoco.mj_ray(model, data, *ray, only, 1, -1, hit) for ray in rays])
    model.geom_group[:] = groups
    return (origins + reach[:, None] * directions)[reach > 0]


def directions_of(chance, count):
    directions = chance.normal(size=(count, 3))
    return directions / np.linalg.norm(directions, axis=1, keepdims=True)


def stray_m(world, points, geoms, tolerance_m):
    """The points from which no ray, however aimed, meets these geoms within the tolerance."""
    around = directions_of(np.random.default_rng(1), 300)
    for count in 10, 40, 300:  # most are settled by a few rays

        def is_near(point, ways=around[:count]):
            met = surface(world, geoms, point - tolerance_m * ways, ways)
            return (np.linalg.norm(met - point, axis=1) <= tolerance_m).any()

        points = [point for point in points if not is_near(point)]
    return points


@pytest.mark.parametrize("shape", SIZES_MM)
def test_the_drawn_surface_and_the_solid_one_lie_together(shape):
    world, chance, size_m = (
        world_of(shape),
        np.random.default_rng(0),
        np.array(SIZES_MM[shape]) / 1e3,
    )
    centre = vector(0.4, 0.3, 0.5)
    world.set_object(shape.value, Pose(centre))
    own = world.model.geom_bodyid == world.bodies[shape.value]
    drawn = own & (world.model.geom_group != UNSEEN["group"])
    solid = own & (world.model.geom_contype > 0)
    ways = directions_of(chance, 150)
    origins = centre + chance.uniform(-0.5, 0.5, (150, 3)) * size_m - 0.3 * ways
    tolerance_m = 0.02 * size_m[0] if shape.is_dish else 0.0015
    for one, other in (drawn, solid), (solid, drawn):
        points = surface(world, one, origins, ways)
        assert len(points) > 60
        assert not [each - centre for each in stray_m(world, points, other, tolerance_m)]


@pytest.mark.parametrize("shape", [Shape.BATTERY, Shape.CORN])
def test_reach_along_is_how_far_the_solid_reaches(shape):
    world, chance = world_of(shape), np.random.default_rng(0)
    model, item = world.model, world.scene.objects[shape.value]
    own = (model.geom_bodyid == world.bodies[shape.value]) & (model.geom_contype > 0)
    table = model.body("table").geomadr[0]
    for _ in range(20):  # with the battery's plain end down
        turn = from_rpy(chance.uniform(-3, 3), -chance.uniform(0, math.pi / 2), 0)
        world.set_object(shape.value, pose := Pose(vector(0.4, 0.3, 0.2), turn))
        gap_m = min(
            mujoco.mj_geomDistance(model, world.data, table, each, 1.0, None)
            for each in np.flatnonzero(own)
        )
        assert 0.2 - gap_m == pytest.approx(reach_along(item, pose, vector(z=1)), abs=0.0008)


def test_a_battery_that_is_set_down_askew_stands_on_its_end():
    world = world_of(Shape.BATTERY)
    world.set_object("battery", Pose(vector(0.4, 0, 0.027), from_rpy(0, math.radians(-84), 0)))
    wait(world, 2)
    state = world.objects()["battery"]
    assert state.upright and state.settled and abs(state.clearance_m) < 0.0003


@pytest.mark.parametrize("shape", [Shape.BATTERY, Shape.CAN, Shape.FRUIT, Shape.COVER])
def test_a_round_thing_is_grasped_and_comes_to_rest_in_a_bowl(shape):
    world, name = world_of(shape, Shape.BOWL), shape.value
    pick(world, name, miss=(0.003, -0.003, 0.1))
    assert world.objects()[name].lifted
    place(world, name, "bowl")
    assert (Relation.IN, name, "bowl") in relations(world.objects())
    before = world.object_pose(name).position
    wait(world, 1)
    assert world.still and length(world.object_pose(name).position - before) < 0.0005
