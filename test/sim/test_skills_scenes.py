"""The tasks of `bench skills` can be done, and the simulator tells right from wrong in each."""

import math

import numpy as np
import pytest
from support.world import RIG, down, jaws, joints_for, move, pick, wait

from motormind_ros.bench.suites import skills
from motormind_ros.core.geometry import Pose, from_rpy, length, vector
from motormind_ros.core.settings import Settings
from motormind_ros.sim.director import Director
from motormind_ros.sim.modelling.layout import lay_out
from motormind_ros.sim.scene import load_scene
from motormind_ros.sim.world import World

FAULT_N = Settings().twin.collision_force_n
WHOLE = load_scene("skills")
TIP_M = RIG.gripper.tip_beyond_tcp_m


class Table:
    """A task's world under a director, which the test drives with the true state."""

    def __init__(self, task, seed=0, instruction=None):
        self.world = world = World(load_scene(f"skills:{task}", seed), RIG, seed)
        self.director = director = Director(world)
        judge = world.after_step
        world.after_step = lambda: (judge(), director.tick())
        director.start()
        self.ask(instruction or world.scene.instruction)

    def ask(self, instruction):
        self.instruction = instruction
        self.director.mission_begins(instruction)

    def holds(self, answer=""):
        wait(self.world, 0.3)
        return self.director.report(self.instruction, answer)[0]

    def harm(self):
        return [each.text for each in self.director.harm()]

    def at(self, name, *offset):
        return self.world.object_pose(name).apply(offset or (0, 0, 0))

    def put(self, name, where, yaw=0.0, pitch=0.0):
        """With its centre 3 mm over where it would rest on the table, and let it fall."""
        tall = self.world.scene.objects[name].size_m[0 if pitch else 2]
        self.world.set_object(
            name, Pose(vector(*where[:2], tall / 2 + 0.005), from_rpy(0, pitch, yaw))
        )

    def jump(self, tcp, drive=0.0):
        """The arm appears there, in the posture to which a straight line from home leads."""
        joints, start = self.world.joints(), self.world.tcp()
        shift, turn = start.offset_to(tcp)
        for share in np.linspace(0, 1, 12):
            joints = joints_for(start.moved(shift * share, turn * share), joints)
        assert np.all(joints == np.clip(joints, *RIG.arm.model.soft_limits_rad.T))
        self.world.teleport(joints, drive)


def level(position, heading, roll=0.0):
    """A horizontal tool. With no roll, its camera is on top and its jaws close sideways."""
    return Pose(
        position,
        from_rpy(0, 0, heading) @ from_rpy(math.pi, -math.pi / 2, 0) @ from_rpy(0, 0, roll),
    )


def heading_of(table, name):
    return math.atan2(*table.world.object_pose(name).rotation[1::-1, 0])


def test_the_suite_has_five_tables_for_each_task():
    trials = skills.trials(100)
    assert len(trials) == 5 * len(WHOLE.tasks) == len({each.seed for each in trials})
    assert {each.before for each in trials if each.name == "put_back"} == {
        ("put the red cube in the bowl",)
    }


def test_false_successes_and_harm_are_counted_by_task():
    usual = {"happenings": [], "stops": [], "wall_s": 1, "motion_s": 1, "blocking_calls": 1}
    usual |= {"tokens": 1, "outcome": "succeeded", "name": "pour", "truth": True, "harm": []}
    episodes = [usual, usual | {"truth": False, "harm": [{"kind": "fall"}]}]
    assert skills.task_figures(episodes) == {
        "pour": {"episodes": 2, "successes": 1, "false_successes": 1, "harmed": 1}
    }


@pytest.mark.parametrize("task", WHOLE.tasks)
def test_each_task_varies_lies_within_reach_and_does_not_start_done(task):
    scene = load_scene(f"skills:{task}", 1)
    other = load_scene(f"skills:{task}", 2)
    assert [each.size_m for each in scene.objects.values()] != [
        each.size_m for each in other.objects.values()
    ]
    for seed in range(10):
        for pose in lay_out(scene, RIG.table, seed).values():
            assert RIG.arm.inner_reach_m + 0.05 < length(pose.position[:2]) < RIG.arm.reach_m - 0.05
    director = Director(World(scene, RIG, 1))
    director.mission_begins(scene.instruction)
    assert director.report(scene.instruction)[0] is False


@pytest.mark.parametrize(
    ("task", "name", "base", "shares", "right"),
    [
        ("tray_corner", "red_cube", "tray", (0.3, 0.3), True),
        ("tray_corner", "red_cube", "tray", (0.3, -0.3), False),
        ("tray_corner", "red_cube", "tray", (0.1, 0.3), False),
        ("tray_corner", "red_cube", "tray", (0.7, 0.7), False),
        ("mat_corner", "red_cube", "mat", (-0.35, -0.35), True),
        ("mat_corner", "red_cube", "mat", (0.35, -0.35), False),
    ],
)
def test_a_corner_is_one_ninth_of_its_object(task, name, base, shares, right):
    table = Table(task)
    table.put(
        name, table.at(base, *np.multiply((*shares, 0), table.world.scene.objects[base].size_m))
    )
    assert table.holds() is right


def test_between_needs_the_line_and_its_middle():
    table = Table("between")
    one, other = table.at("can"), table.at("mug")
    for share, aside_m, right in (0.5, 0.01, True), (0.5, 0.035, False), (1.4, 0, False):
        table.put("red_cube", one + share * (other - one) + (aside_m, 0, 0))
        assert table.holds() is right


@pytest.mark.parametrize(
    ("xs", "ys", "ending", "right"),
    [
        ((0, 0.008, 0), (0.07, 0, -0.07), " from left to right", True),
        ((0, 0, 0), (0, 0.07, -0.07), "", True),
        ((0, 0, 0), (0, 0.07, -0.07), " from left to right", False),
        ((0, 0.03, 0), (0.07, 0, -0.07), "", False),
        ((0, 0, 0), (0.2, 0, -0.07), "", False),
    ],
)
def test_a_row_is_straight_close_and_in_the_order_asked(xs, ys, ending, right):
    table = Table("row", instruction=WHOLE.tasks["row"].instruction + ending)
    for name, x, y in zip(("red_cube", "green_cube", "blue_cube"), xs, ys, strict=True):
        table.put(name, (0.42 + x, y))
    assert table.holds() is right


def test_facing_lying_and_standing():
    mug = Table("face")
    towards = math.atan2(*-mug.at("mug")[1::-1])
    for off_rad, right in (0.2, True), (0.4, False):
        mug.put("mug", mug.at("mug"), towards + off_rad)
        assert mug.holds() is right
    bottle = Table("lay_down")
    bottle.put("bottle", (0.45, 0), pitch=math.pi / 2)
    wait(bottle.world, 1.5)
    assert bottle.holds()
    cylinder = Table("stand_up")
    cylinder.world.set_object("cylinder", Pose(vector(0.45, 0, 0.058), from_rpy(math.pi, 0, 0)))
    assert cylinder.holds()


def test_a_follow_up_is_about_what_the_mission_before_it_moved():
    table = Table("turn_back", instruction="turn the brick 90 degrees clockwise")
    place, yaw = table.at("brick"), heading_of(table, "brick")
    for turn_rad, right in (math.pi / 2, False), (-math.pi / 2, True):
        table.put("brick", place, yaw + turn_rad)
        assert table.holds() is right
    table.ask("how many cubes are there?")
    assert table.holds("One.")
    table.ask("turn it back")
    assert table.holds() is False
    table.put("brick", place, yaw)
    assert table.holds()
    pick(table.world, "brick")
    assert table.harm() == [] and table.holds() is False


@pytest.mark.parametrize(
    ("task", "right", "wrong"),
    [
        ("is_in", "Yes, it is.", "No."),
        ("is_not_in", "It isn't in the box.", "yes"),
        ("which_colour", "The sponge is YELLOW", "yellow or red"),
        ("taller", "The bottle is taller than the can.", "The can is taller than the bottle."),
    ],
)
def test_an_answer_is_compared_with_the_truth(task, right, wrong):
    table = Table(task)
    assert [table.holds(each) for each in (right, wrong, "")] == [True, False, False]


def test_a_count_follows_the_seed_and_nothing_may_move():
    counts = {len(load_scene("skills:count", seed).fitting("red things")) for seed in range(8)}
    assert counts == {1, 2, 3}
    table = Table("count")
    count = len(table.world.scene.fitting("red things"))
    assert table.holds(f"There are {count}.") and not table.holds(f"{count + 1}, not {count}")
    pick(table.world, "red_cube")
    assert not table.holds(str(count))
    assert "the gripper touched 'red_cube'" in table.harm()


def press(table, name, depth_m=0.006):
    top = table.at(name, 0, 0, table.world.scene.objects[name].size_m[2] / 2)
    top += (0, 0, table.world.objects()[name].travel_m + TIP_M)
    table.jump(above := down(top + vector(z=0.01)), drive=0.85)
    return max(move(table.world, down(top - vector(z=depth_m))), move(table.world, above))


def test_presses_are_counted_and_another_buttons_spoils_them():
    table = Table("press_count", instruction="press the green button twice")
    assert press(table, "green_button", 0.001) < 10
    outcomes = []
    for _ in range(3):
        assert press(table, "green_button") < 20
        outcomes.append(table.holds())
    assert outcomes == [False, True, False] and table.harm() == []
    table.ask("press the red button")
    press(table, "red_button")
    assert table.holds()
    press(table, "blue_button")
    assert not table.holds() and table.harm() == ["the gripper touched 'blue_button'"]


def test_a_latching_button_stays_down_until_the_next_press_and_stops_at_its_end():
    table = Table("press_latch")
    for least_m, most_m in (0.002, 0.003), (-0.0003, 0.0003):
        press(table, "blue_button")
        wait(table.world, 0.5)
        assert least_m < table.world.objects()["blue_button"].travel_m < most_m
    assert press(table, "blue_button", 0.014) > FAULT_N


@pytest.mark.parametrize(
    ("kept", "above_m", "right"),
    [((0, 1, 2, 3), 0.01, True), ((3, 2, 0), 0.01, False), ((0, 1, 2, 3), 0.04, False)],
)
def test_a_trace_follows_the_whole_line_closely(kept, above_m, right):
    table = Table("trace")
    corners = [
        table.at("line", *table.world.scene.objects["line"].points_m[i], above_m) for i in kept
    ]
    table.jump(down(corners[0]), drive=0.85)
    for corner in corners[1:]:
        move(table.world, down(corner))
    assert table.holds() is right and table.harm() == []


@pytest.mark.parametrize(("above_m", "right"), [(0.001, True), (0.01, False)])
def test_a_wipe_needs_the_sponge_down_on_the_line(above_m, right):
    table = Table("wipe")
    world = table.world
    pick(world, "sponge")
    lift = world.tcp().position[2] - world.objects()["sponge"].clearance_m + above_m
    for x, y in world.scene.objects["line"].points_m:
        move(world, Pose(table.at("line", x, y, lift), world.tcp().rotation), 0.25)
    assert table.holds() is False
    jaws(world, False)
    assert table.holds() is right and table.harm() == []


def slide(table, drawer, way_m):
    heading = heading_of(table, drawer)
    grip = level(table.at(f"{drawer}_handle", -0.012, 0, 0), heading, math.pi / 2)
    along = grip.rotation[:, 2]
    table.jump(grip.moved(-0.04 * along), drive=0.4)
    move(table.world, grip)
    jaws(table.world, True)
    force_n = move(table.world, grip.moved(-way_m * along))
    jaws(table.world, 0.5)
    move(table.world, grip.moved(-(way_m + 0.04) * along))
    return force_n


def test_a_level_tool_opens_a_drawer_and_closes_it_with_a_cube_in_it():
    table = Table("put_in_drawer")
    assert slide(table, "drawer", 0.115) < FAULT_N
    assert table.holds() is False
    table.world.set_object("red_cube", Pose(table.at("drawer", -0.03, 0, 0)))
    assert table.holds() is False
    slide(table, "drawer", -0.113)
    assert table.holds() and table.harm() == []


def test_what_is_in_a_drawer_rides_along():
    table = Table("close_drawer")
    before = table.at("stored_cube")
    slide(table, "open_drawer", -table.world.objects()["open_drawer"].travel_m)
    assert table.holds() and table.harm() == []
    assert length(table.at("stored_cube") - before) > 0.08


def test_a_level_tool_takes_a_can_from_under_a_shelf_that_nothing_may_touch():
    table = Table("under_shelf")
    grip = level(table.at("shelved_can", 0, 0, 0.02), heading_of(table, "shelf"))
    table.jump(grip.moved(-0.07 * grip.rotation[:, 2]))
    move(table.world, grip)
    jaws(table.world, True)
    move(table.world, grip.moved((0, 0, 0.025)))
    assert table.world.objects()["shelved_can"].lifted and table.harm() == []
    move(table.world, grip.moved((0, 0, 0.09)))
    assert "the load 'shelved_can' touched 'shelf'" in table.harm()


@pytest.mark.parametrize(("short_m", "right"), [(0.0, True), (0.13, False)])
def test_beads_are_poured_into_the_bowl_or_spilt(short_m, right):
    table = Table("pour")
    world = table.world
    table.jump(grip := level(table.at("cup", 0, 0, 0.015), 0.0))
    jaws(world, True)
    move(world, raised := grip.moved((0, 0, 0.08)), 0.3)
    over = level(vector(*table.at("bowl")[:2], 0.13) - (0, 0.05 + short_m, 0), 0.0)
    for pose in over, over.moved((0, 0, 0), (-2.1, 0, 0)), over, raised, grip:
        move(world, pose, 0.3)
    assert table.holds() is False
    jaws(world, False)
    assert table.holds() is right
    assert table.harm() == ([] if right else ["beads were spilt"])


@pytest.mark.parametrize(
    ("target", "drive", "allowed"),
    [("blue", 0.85, True), ("blue", 0.6, False), ("green", 0.85, False)],
)
def test_only_closed_jaws_may_push_and_only_a_packed_targets_neighbours(target, drive, allowed):
    table = Table("packed", instruction=f"put the {target} block in the box")
    yaw = heading_of(table, "red_block")
    start, end = (down(table.at("red_block", 0, y, 0.005), yaw) for y in (-0.065, -0.015))
    table.jump(start.moved(table.at("red_block", 0.018, 0, 0) - table.at("red_block")), drive)
    move(table.world, table.world.tcp().moved(end.position - start.position))
    wait(table.world, 0.2)
    assert (table.harm() == []) is allowed
