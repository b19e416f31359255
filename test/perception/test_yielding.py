"""What an arm that yields, with fine depth, does that the xArm does not."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from support.grasping import plan_grasp

from motormind_ros.core.errors import InTheWay, NoAnchor
from motormind_ros.core.geometry import vector
from motormind_ros.core.motion import ArmState
from motormind_ros.core.observations import Survey
from motormind_ros.core.plan import Relation, Subgoal
from motormind_ros.core.rig import load_rig
from motormind_ros.core.settings.perception import PerceptionSettings
from motormind_ros.core.values import Ids, Truth
from motormind_ros.perception.grasping.jaws import as_held
from motormind_ros.perception.localization.solid import Located, Solid, Surface
from motormind_ros.perception.poses.free_space import FreeSpace
from motormind_ros.perception.poses.mechanisms import Mechanism
from motormind_ros.perception.poses.pushing import plan_push
from motormind_ros.perception.scene.occupancy import HeightMap
from motormind_ros.perception.scene.robot_geometry import in_base, pointing_down
from motormind_ros.ros.setup import bundled
from motormind_ros.skills.slide_drawer import SlideDrawer

PANDA, XARM = (load_rig(bundled(f"rig.{name}.yaml")) for name in ("libero", "sim"))
STIFF = load_rig(bundled("rig.libero.d455.yaml"))
TCP = pointing_down([0.45, 0], 0.3, 0.0)
PLATE = Solid(np.array([0.5, 0.0]), 0.0, 0.017, 0.13, 0.13, round=True, hollow=True)
SETTINGS = PerceptionSettings()


def located(solid):
    return Located(solid, 0.005, "depth", (), measured=True)


def test_a_grasp_goes_askew_to_keep_the_palm_off_a_tall_neighbour():
    bar = Solid(np.array([0.5, 0.0]), 0.0, 0.018, 0.08, 0.04)
    can = Solid(np.array([0.5, 0.128]), 0.0, 0.1, 0.06, 0.06, round=True)
    grasp = plan_grasp(located(bar), HeightMap.empty(PANDA).with_solids([bar, can]), TCP)
    assert grasp.pose.position[2] < 0.01 and not grasp.cramped
    assert np.linalg.norm(grasp.pose.position[:2] - bar.xy) > 0.005


def test_a_plate_is_pinched_though_its_floor_keeps_the_inner_finger_high():
    rings = [(0.065, 0.017), (0.063, 0.017), (0.05, 0.011), (0.04, 0.011)]  # radius and height
    points = np.array(
        [
            [0.5 + radius * np.cos(angle), radius * np.sin(angle), z]
            for radius, z in rings
            for angle in np.linspace(0, 2 * np.pi, 200, endpoint=False)
        ]
    )
    plate = replace(PLATE, surface=Surface(PLATE.to_own_frame(points), np.empty((0, 3))))
    assert plan_grasp(located(plate), HeightMap.empty(PANDA), TCP).rim


def test_a_pinched_plate_dangles_only_from_the_panda():
    pinch = pointing_down([0.5, 0.06], 0.01, 0.0)
    for rig in PANDA, STIFF:
        held = as_held(PLATE, pinch, 0.005, rig)
        assert held.bottom < -0.12 and in_base(held, pinch).xy[1] > 0.09
    assert as_held(PLATE, pinch, 0.005, XARM).bottom == pytest.approx(-0.01)


def test_the_panda_drags_a_plate_from_inside_and_the_xarm_pushes_from_behind():
    def start_y(rig):
        heights = HeightMap.empty(rig).with_solids([PLATE])
        stroke = plan_push(located(PLATE), None, Relation.LEFT_OF, heights, TCP, SETTINGS)
        assert stroke.end.position[1] > stroke.start.position[1] + 0.09
        return stroke.start.position[1]

    assert 0 < start_y(PANDA) < 0.05 and start_y(XARM) < -0.065


def test_a_plate_is_dragged_round_what_is_in_its_way():
    post = Solid(np.array([0.43, 0.16]), 0.0, 0.02, 0.03, 0.03)
    mark = Solid(np.array([0.5, 0.32]), 0.0, 0.002, 0.14, 0.14)
    heights = HeightMap.empty(PANDA).with_solids([PLATE, post])
    stroke = plan_push(located(PLATE), located(mark), Relation.ON, heights, TCP, SETTINGS)
    assert not stroke.last and stroke.end.position[0] > stroke.start.position[0] + 0.02


def test_what_stands_at_the_goal_of_a_push_is_named_before_the_rest():
    posts = [Solid(np.array([0.5, y]), 0.0, 0.02, 0.03, 0.03) for y in (0.1, 0.36)]
    mark = Solid(np.array([0.5, 0.32]), 0.0, 0.002, 0.14, 0.14)
    heights = HeightMap.empty(XARM).with_solids([PLATE, *posts])
    with pytest.raises(InTheWay) as refusal:
        plan_push(located(PLATE), located(mark), Relation.ON, heights, TCP, SETTINGS)
    assert posts[1].outside_by(np.array(refusal.value.places_m)).max() < 0
    assert np.allclose(refusal.value.route_m, [mark.xy])


def test_a_lone_tin_with_a_shallow_rim_is_refused_for_its_width():
    rings = [(0.048, 0.1), (0.046, 0.1), *((each, 0.0985) for each in np.arange(0, 0.04, 0.004))]
    turns = np.linspace(0, 2 * np.pi, 80, endpoint=False)
    points = np.array([[0.5 + r * np.cos(a), r * np.sin(a), z] for r, z in rings for a in turns])
    tin = Solid(PLATE.xy, 0.0, 0.1, 0.096, 0.096, round=True, hollow=True)
    tin = replace(tin, surface=Surface(tin.to_own_frame(points), np.empty((0, 3))))
    with pytest.raises(NoAnchor, match="96 mm wide"):
        plan_grasp(located(tin), HeightMap.empty(PANDA), TCP)


def test_a_handles_anchors_follow_the_jaws_from_lining_up_to_retreat():
    grip = pointing_down([0.6, -0.1], 0.15, 0.0).moved(vector(), [-1.2, 0, 0])
    skill, ground = (
        SlideDrawer(Subgoal("", "slide_drawer", "", "", "handle")),
        HeightMap.empty(PANDA),
    )

    def anchors(pose, hold):
        arm = ArmState(pose=pose, hold=hold)
        scene = SimpleNamespace(rig=PANDA, settings=SETTINGS, arm=arm, ground=ground, grip=None)
        scene.space, scene.target = FreeSpace(ground, arm, None, SETTINGS, False), "located"
        scene.find_handle = lambda: Mechanism(grip, 0.03, vector(y=1))
        return {each.name: each.pose for each in skill.amended(Survey(Ids(), ""), scene).anchors}

    far = anchors(TCP, Truth.FALSE)
    assert list(far) == ["before_grip"]
    assert list(anchors(far["before_grip"], Truth.FALSE)) == ["grip"]
    pulled = anchors(grip, Truth.TRUE)["pulled"]
    assert np.allclose(pulled.position - grip.position, [0, SETTINGS.pull_m, 0])
    after = anchors(pulled, Truth.FALSE)
    assert after["backed_off"].position[1] > pulled.position[1] + 0.03
    assert after["retreat"].rotation[2, 2] == pytest.approx(-1)
