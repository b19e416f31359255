"""A press is a bounded stroke on a measured cap, and a trace keeps to its places. Both resume."""

import asyncio
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from support.logic import arm_at
from support.perception import Table, anchor_of
from support.world import RIG

from motormind_ros.core.errors import NoAnchor
from motormind_ros.core.geometry import length, vector
from motormind_ros.core.places import Place
from motormind_ros.core.plan import Plan, Subgoal
from motormind_ros.core.values import Ids, Truth
from motormind_ros.perception.localization.solid import Solid
from motormind_ros.perception.pointing.waypoints import plan_waypoints
from motormind_ros.perception.scene.robot_geometry import Load, RobotGeometry
from motormind_ros.skills.registry import skill_of

SCENE = """\
version: 1
objects:
  panel: {shape: block, size_m: [0.12, 0.24, 0.03], colour: [0.3, 0.3, 0.33], phrases: [panel],
          position_m: [0.45, 0.05], yaw_deg: 0, fixed: true}
  button: {shape: button, size_m: [0.03, 0.03, 0.016], colour: [0.9, 0.1, 0.1], phrases: [button],
           on: panel, position_m: [0, -0.07], travel_m: 0.008}
  key: {shape: button, size_m: [0.018, 0.018, 0.014], colour: [0.1, 0.7, 0.2], phrases: [key],
             on: panel, position_m: [0.03, 0.02], travel_m: 0.008}
  next_key: {shape: button, size_m: [0.018, 0.018, 0.014], colour: [0.1, 0.3, 0.9], on: panel,
             phrases: [next one], position_m: [0.03, 0.043], travel_m: 0.008}
  stacked: {shape: block, size_m: [0.032, 0.032, 0.032], on: panel, position_m: [0.03, 0.095],
            phrases: [cube]}
  puck: {shape: cylinder, size_m: [0.035, 0.035, 0.014], position_m: [0.45, -0.15], phrases: [puck]}
  ball: {shape: fruit, size_m: [0.05, 0.05, 0.05], position_m: [0.55, -0.12], phrases: [ball]}
"""
CAP = vector(0.45, -0.02, 0.046)
TIP_M = RIG.gripper.tip_beyond_tcp_m


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    (path := tmp_path_factory.mktemp("press") / "scene.yaml").write_text(SCENE)
    table = Table(str(path))
    table.frames = table.capture()
    return table


def at(*point, method="depth", **more):
    return Place("there", point_m=tuple(point), method=method, **more)


def survey(table, subgoal, attempt=1):
    ids = Ids(subgoal.id, subgoal.id, str(attempt))
    return asyncio.run(table.service.locate(ids, table.frames, subgoal, False))


def report(table, poses):
    for pose in poses:
        table.service.on_arm_state(replace(table.frames.arm, pose=pose))


def verdict(table, subgoal):
    aim = skill_of(subgoal).end_state()
    return asyncio.run(table.service.measure(Ids(subgoal.id), table.frames, [aim]))[0].truth


def press(name, target="", *places):
    return Subgoal(name, "press", "", "", target, places=places, fields='{"times": 3}')


def test_a_new_attempt_keeps_the_cap_that_the_waiting_fingers_hide(table):
    waiting = Subgoal("late", "press_at", "", "", places=(at(*CAP),), fields='{"at_s": 1}')
    ready = anchor_of(survey(table, waiting), "above_press").pose
    first = table.service._skills.attempts_at(waiting)[-1]
    scene = SimpleNamespace(
        arm=replace(table.frames.arm, pose=ready), rig=RIG, places=waiting.places, attempts=[first]
    )
    assert skill_of(waiting).cap(scene) is first._cap


@pytest.mark.parametrize(
    "subgoal", [press("a", "button"), press("b", "", at(0.458, -0.012, 0.044))]
)
def test_a_stroke_goes_straight_into_the_middle_of_the_cap_and_within_its_travel(table, subgoal):
    pressed = anchor_of(survey(table, subgoal), "pressed")
    tips = np.array([each.apply(vector(z=TIP_M)) for each in (*pressed.through, pressed.pose)])
    depths = CAP[2] - tips[:, 2]
    assert ((depths > 0.0045) & (depths < 0.0075)).sum() == (depths > 0).sum() == 3
    assert length(np.ptp(tips[:, :2], axis=0)) < 1e-6 and length(tips[0, :2] - CAP[:2]) < 0.01


@pytest.mark.parametrize("place", [at(0.42, 0.13, 0.03), at(0.35, -0.2, 0.0)])
def test_a_stiff_arm_does_not_press_a_flat_surface(table, place):
    found = survey(table, press(f"flat {place}", "", place))
    assert not found.anchors and "nothing is measured to stand out" in found.remarks[-1]


@pytest.mark.parametrize(
    ("top", "why"),
    [
        (at(0.45, -0.15, 0.014), "stands on the table itself"),
        (at(0.48, 0.145, 0.062), "stands out by 3"),
        (at(0.55, -0.12, 0.05), "does not give way"),
    ],
)
def test_a_stiff_arm_does_not_press_the_top_of_a_free_standing_object(table, top, why):
    found = survey(table, press(why, "", top))
    assert not found.anchors and why in found.remarks[-1]


@pytest.mark.parametrize("subgoal", [press("c", "key"), press("d", "", at(0.48, 0.07, 0.044))])
def test_a_button_is_not_pressed_if_the_fingertips_would_press_the_next_too(table, subgoal):
    found = survey(table, subgoal)
    assert not found.anchors and "would also press what is next" in found.remarks[-1]


def test_after_a_stop_only_the_strokes_that_are_left_are_made(table):
    subgoal = press("stopped", "", at(*CAP))
    through = anchor_of(survey(table, subgoal), "pressed").through
    report(table, [*through[:3], through[2], through[3]])
    assert verdict(table, subgoal) is Truth.FALSE
    again = anchor_of(survey(table, subgoal, 2), "pressed")
    assert len(again.through) == len(through) - 2
    report(table, [*again.through, again.pose])
    assert [each.name for each in survey(table, subgoal, 2).anchors] == ["retreat"]
    assert verdict(table, subgoal) is Truth.TRUE


def test_a_revision_does_not_press_the_same_button_again_after_a_verdict(table):
    first, revised = (press(name, "", at(*CAP)) for name in ("disputed", "revised"))
    ids, required = Ids("disputed"), (skill_of(first).end_state(),)
    table.service.expect(Plan(required, (first,)))
    pressed = anchor_of(survey(table, first), "pressed")
    report(table, [*pressed.through, pressed.pose])

    def anew():
        attempt = replace(ids, subgoal=revised.id)
        return asyncio.run(table.service.locate(attempt, table.frames, revised, False))

    assert anchor_of(anew(), "pressed")
    asyncio.run(table.service.inspect(ids, table.frames, required))
    assert not anew().anchors and "already been pressed" in anew().remarks[-1]


def test_a_trace_counts_its_places_only_in_order_and_carries_on_from_the_last(table):
    one, two = at(0.35, -0.2, 0.001), at(0.45, -0.2, -0.001)
    subgoal = Subgoal("t", "trace", "", "", places=(one, two, one, two), fields='{"height_mm": 20}')
    above, first, second, _ = anchor_of(survey(table, subgoal), "traced").through
    assert first.position[2] == second.position[2] == pytest.approx(0.02 + TIP_M)
    report(table, [second, second.moved([0, 0, 0.04]), above, first, second])
    report(table, [second.moved([0, 0, 0.04]), above, first, second.moved([0, 0, 0.04])])
    assert verdict(table, subgoal) is Truth.FALSE
    again = anchor_of(survey(table, subgoal, 2), "traced")
    assert [round(each.position[0], 2) for each in again.through] == [0.45, 0.45, 0.35]
    report(table, [*again.through, again.pose])
    assert verdict(table, subgoal) is Truth.TRUE


def holding_a_sponge():
    sponge = Load("sponge", Solid(np.array([0.01, 0]), -0.03, 0.005, 0.06, 0.04))
    return RobotGeometry.of(RIG, arm_at(), RIG.arm.model.skeleton, sponge)


@pytest.mark.parametrize("seed", range(5))
def test_a_held_thing_just_touches_and_covers_a_region(seed):
    chance = np.random.default_rng(seed)
    half, (cos, sin) = chance.uniform(0.03, 0.1, 2), (f(seed) for f in (np.cos, np.sin))

    def on_region(shares):
        return [0.42, 0] + (np.asarray(shares) * half) @ [[cos, sin], [-sin, cos]]

    outline = on_region([[-1, -1], [1, -1], [1, 1], [-1, 1]])
    region = at(0.42, 0, 0.01, region=True, outline_m=tuple(outline.ravel()))
    poses = plan_waypoints([region], 0.0, holding_a_sponge()).poses
    under = np.array([each.position + vector(0.01, 0, -0.03) for each in poses])
    assert under[:, 2] == pytest.approx(0.011)
    swept = np.vstack([np.linspace(*under[n : n + 2, :2], 50) for n in range(len(under) - 1)])
    for point in on_region(chance.uniform(-1, 1, (50, 2))):
        assert np.linalg.norm(swept - point, axis=1).min() < 0.02 * 2**0.5 + 1e-3


def test_a_stiff_arm_does_not_wipe_a_surface_of_unknown_height():
    places = [at(0.4, y, 0, method="plane") for y in (0, 0.1)]
    with pytest.raises(NoAnchor, match="no depth shows how high"):
        plan_waypoints(places, 0.0, holding_a_sponge())
