"""Neighbours are named, lifted or pushed away, and a push keeps square to its object's sides."""

import math
from dataclasses import replace

import numpy as np
import pytest
from support.grasping import plan_grasp, table_with
from support.perception import Table
from support.world import RIG

from motormind_ros.core.errors import NoAnchor
from motormind_ros.core.geometry import length
from motormind_ros.core.plan import Relation
from motormind_ros.core.settings.perception import PerceptionSettings
from motormind_ros.perception.localization.solid import Located, Solid, Surface, heading
from motormind_ros.perception.poses.footprints import footprint, gap_m, moved, travel_m
from motormind_ros.perception.poses.neighbours import above, neighbourhood
from motormind_ros.perception.poses.placement import plan_place
from motormind_ros.perception.poses.pushing import plan_push
from motormind_ros.perception.poses.room import Room
from motormind_ros.perception.poses.spots import floor_z
from motormind_ros.perception.poses.strokes import MOST_SKEW_RAD, skew_rad
from motormind_ros.perception.poses.unblocking import Crowd
from motormind_ros.perception.scene.robot_geometry import Load, in_base, pointing_down
from motormind_ros.perception.tracking.tracks import Track

TCP, SETTINGS = pointing_down((0.4, 0.0), 0.3, 0.0), PerceptionSettings()
SQUARE = {"target": (0.4, 0), "a": (0.441, 0), "b": (0.4, 0.041), "c": (0.441, 0.041)}
HELD_CUBE = Load("cube", Solid(np.zeros(2), -0.02, 0.02, 0.04, 0.04))


def block(x, y, sides=(0.04, 0.04), top=0.04, bottom=0.0, hollow=False, **shape):
    return Solid(np.array([x, y]), bottom, top, *sides, hollow=hollow, **shape)


def known(solid):
    return Located(solid, 0.008, "depth", (), measured=True)


def tracks_of(**solids):
    return [Track(name, known(each), confirmed=True) for name, each in solids.items()]


def refusal(**solids):
    """The room, and its words on a refused grasp of the first object."""
    tracks = tracks_of(**solids)
    room = Room(RIG, tracks)
    return room, room.for_grasp(tracks[0], NoAnchor("no"), table_with(*solids.values()), 0).message


@pytest.mark.parametrize("seed", range(20))
def test_a_footprint_travels_exactly_as_far_as_leaves_the_gap(seed):
    random = np.random.default_rng(seed)
    one, other = (
        block(x, 0, [side] * 2, yaw=random.uniform(0, 3), round=random.random() < 0.4)
        for x, side in zip((0.0, 0.3), random.uniform(0.04, 0.12, 2), strict=True)
    )
    along, apart_m = heading(random.uniform(-0.1, 0.1)), random.uniform(0, 0.03)
    far_m = travel_m(footprint(one), footprint(other), along, apart_m)
    assert gap_m(moved(footprint(one), far_m * along), footprint(other)) == pytest.approx(apart_m)
    assert one.at(far_m * along).gap_to(other) == pytest.approx(apart_m, abs=0.002)
    assert travel_m(footprint(one), footprint(other), -along, apart_m) == math.inf


@pytest.mark.parametrize("seed", range(6))
def test_every_leg_of_a_push_is_square_to_a_side_and_the_last_ends_beside_the_receiver(seed):
    thing = block(0.38, -0.15, (0.09, 0.05), 0.03, yaw=np.random.default_rng(seed).uniform(0, 3))
    goal = block(0.42, 0.15)
    for _ in range(3):
        heights = table_with(thing, goal)
        stroke = plan_push(known(thing), known(goal), Relation.NEAR, heights, TCP, SETTINGS)
        way = (stroke.end.position - stroke.start.position)[:2]
        assert abs(skew_rad(thing, way)) <= MOST_SKEW_RAD
        thing = thing.at(thing.xy + way * (1 - 0.02 / length(way)))  # less the run-up
        if stroke.last:
            break
    assert stroke.last and 0.02 < thing.gap_to(goal) < 0.07


def test_a_pole_is_not_pushed():
    pole = block(0.4, 0, (0.015, 0.015), 0.2)
    with pytest.raises(NoAnchor, match="topple"):
        plan_push(known(pole), None, Relation.LEFT_OF, table_with(pole), TCP, SETTINGS)


def test_only_the_neighbours_of_one_grasp_are_lifted_and_not_set_down_in_the_way():
    sides = {"a": (0.442, 0), "b": (0.358, 0), "c": (0.4, 0.042), "d": (0.4, -0.042)}
    solids = {"target": block(0.4, 0), **{name: block(*xy) for name, xy in sides.items()}}
    room, words = refusal(**solids, bystander=block(0.55, 0.1))
    named, advice = words.split("To make room")
    assert all(f"'{each}'" in named for each in sides) and "bystander" not in words
    # Two opposite ones, and a third, so that the fingers can keep away from the last.
    assert sum(f"pick '{each}'" in advice for each in sides) == 3 and "push" not in advice
    heights = table_with(*solids.values())
    spot = plan_place(
        HELD_CUBE, None, Relation.OTHER, heights, TCP, 0.04, SETTINGS, reserved=room.reserved
    )
    assert in_base(HELD_CUBE.solid, spot.pose).gap_to(solids["target"]) > 0.08


def test_four_cubes_in_a_square_are_parted_by_pushing_a_row():
    room, words = refusal(**{name: block(*xy) for name, xy in SQUARE.items()})
    pushed = next(each for each in room.listed if f"push_aside '{each.label}'" in words)
    stroke = room.push_aside(pushed, table_with(), 0.0, lambda _: "")
    assert "pick" not in words and (len(stroke.pushed), len(stroke.rubbed)) == (2, 2)


def test_what_can_be_lifted_off_the_edge_goes_before_any_push_unless_it_has_no_grasp():
    solids = {name: block(*xy) for name, xy in SQUARE.items()}
    solids["can"] = block(0.351, 0.02, (0.055, 0.055), 0.09, round=True)
    room, words = refusal(**solids)
    assert "To make room: pick 'can'" in words and "push" not in words
    arguments = room.listed[0], NoAnchor("no"), table_with(*solids.values()), 0
    words = room.for_grasp(*arguments, has_grasp=lambda _: False).message
    assert "To make room: push_aside" in words


def test_no_row_is_pushed_into_something_off_its_centre_or_close_to_a_bystander():
    solids = {name: block(*xy) for name, xy in SQUARE.items()}
    solids["bar"] = block(0.42, 0.087, (0.1, 0.05), 0.025)
    solids["far"] = block(0.42, -0.14, (0.2, 0.12), 0.03)
    located = [known(each) for each in solids.values()]
    crowd = Crowd(located, (), (0,), RIG, 0.0, 0.005)
    strokes = [push.strokes[0] for index in range(4) for push in crowd.pushes_of(index)]
    assert strokes and all(abs(e.end.position[1] - e.start.position[1]) < 0.01 for e in strokes)


def test_a_doubtful_piece_does_not_replace_an_earlier_measurement(monkeypatch):
    monkeypatch.setattr("motormind_ros.perception.poses.room.lies_still", lambda *_: True)
    room, (whole,) = Room(RIG), tracks_of(cube=block(0.4, 0))
    piece = replace(whole, located=replace(known(block(0.4, 0, (0.03, 0.025))), error_m=0.02))
    for each in whole, piece:
        room.take([each], None)
    assert room.listed == [whole]


def test_a_block_is_not_taken_by_its_corners():
    own, *others = (block(*xy) for xy in SQUARE.values())
    spilt = replace(own, length=0.047, width=0.046)
    with pytest.raises(NoAnchor, match="no room"):
        plan_grasp(known(spilt), table_with(own, *others), TCP)


def test_what_lies_on_the_target_comes_off_first():
    solids = {"target": block(0.4, 0), "lid": block(0.4, 0, (0.07, 0.045), 0.065, 0.04)}
    room, words = refusal(**solids)
    assert "To make room: pick 'lid'" in words
    with pytest.raises(NoAnchor, match="lies on it"):
        room.check_uncovered(room.listed[0], table_with(*solids.values()))


@pytest.mark.parametrize("seed", [1, 6, 45, 64])
def test_a_target_whose_masks_take_in_what_lies_on_it_is_not_grasped(seed):
    table = Table("skills:buried", seed)
    survey = table.locate("pick", "blue_block")
    assert not survey.anchors and "To make room: pick 'top_sponge'" in survey.remarks[-1]
    assert table.service.tracks["blue_block"].located.solid.top < 0.052


@pytest.mark.parametrize("y", [0.01, 0.026])
def test_the_edge_that_showed_from_under_a_cover_does_not_stand_for_the_uncovered_whole(y):
    lid = block(0.4, 0, (0.07, 0.045), 0.065, 0.04)
    solids = {"target": block(0.4, y, (0.04, 0.014)), "lid": lid}
    room = Room(RIG)
    room.take(
        [Track(n, Located(e, 0.008, "depth", ()), confirmed=True) for n, e in solids.items()], None
    )
    room.forget_covered()
    room.listed = None
    whole = Track("target", Located(block(0.4, y - 0.01), 0.05, "depth", ()), confirmed=True)
    assert room.remeasured(whole, [], None).located is whole.located


def test_a_lid_comes_off_even_if_the_target_seems_to_stand_in_its_way():
    lid = block(0.4, 0, (0.09, 0.04), 0.055, 0.04)
    assert (
        "To make room: pick 'lid'" in refusal(target=block(0.4, 0, (0.07, 0.07), 0.048), lid=lid)[1]
    )


def test_a_push_that_the_arm_cannot_make_is_not_advised():
    solids = {name: block(*xy) for name, xy in SQUARE.items()}
    room, heights = Room(RIG, tracks := tracks_of(**solids)), table_with(*solids.values())

    def goes_left(stroke, _=()):
        return stroke.end.position[1] > stroke.start.position[1] + 0.03

    words = room.for_grasp(tracks[0], NoAnchor("no"), heights, 0, goes_left).message
    pushed = next(each for each in tracks if f"push_aside '{each.label}'" in words)
    assert goes_left(room.push_aside(pushed, heights, 0.0, lambda _: ""))


def test_what_overhangs_a_known_object_ends_on_its_top():
    seen = np.array([[0.0, 0.0, 0.0], [0.03, 0.0, -0.02], [0.02, 0.0, -0.05]])
    merged = block(0.4, 0, (0.075, 0.045), 0.065, surface=Surface(seen, np.empty((0, 3))))
    tracks = tracks_of(sponge=merged, under=block(0.4, 0), beside=block(0.46, 0, top=0.05))
    solid = (upper := above(tracks[0], tracks)).located.solid
    assert solid.bottom == upper.support_z == 0.04 and len(solid.surface.seen) == 2
    assert above(tracks[1], tracks) is tracks[1]


def test_a_solid_that_has_spilt_into_its_neighbour_gives_way():
    tracks = tracks_of(one=block(0.4, 0, (0.05, 0.04)), two=block(0.44, 0, (0.05, 0.04)))
    one, two = (each.located.solid for each in neighbourhood(tracks[0], tracks))
    assert one.gap_to(two) == pytest.approx(0, abs=0.001) and one.length == pytest.approx(0.045)


def test_a_bowl_that_is_to_take_two_cubes_has_them_side_by_side():
    bowl, there = block(0.42, 0.1, (0.16, 0.16), 0.05, hollow=True, round=True), []
    for later in [HELD_CUBE.solid], []:
        heights = table_with(bowl, *there)
        spot = plan_place(
            HELD_CUBE, known(bowl), Relation.IN, heights, TCP, 0.04, SETTINGS, later=later
        )
        there.append(in_base(HELD_CUBE.solid, spot.pose))
    assert there[0].gap_to(there[1]) > 0 and max(each.bottom for each in there) < 0.02


def test_another_turn_or_spot_is_tried_where_the_arm_is_blocked():
    def place(in_the_way):
        arguments = HELD_CUBE, None, Relation.OTHER, table_with(), TCP, 0.04, SETTINGS
        return plan_place(*arguments, in_the_way=in_the_way).pose.position

    best = place(lambda _: "")
    assert length(place(lambda e: "no" * (length(e.pose.position - best) < 0.02)) - best) > 0.02
    with pytest.raises(NoAnchor, match="link 5"):
        place(lambda _: "link 5")


def test_no_first_leg_is_pushed_whose_later_legs_the_arm_cannot_make():
    thing, goal = block(0.42, -0.18), block(0.42, 0.18)

    def in_the_way(stroke):
        return "a pole" if stroke.positions[:, 1].max() > -0.05 else ""

    arguments = known(thing), known(goal), Relation.NEAR, table_with(thing, goal), TCP, SETTINGS
    with pytest.raises(NoAnchor, match="a pole"):
        plan_push(*arguments, in_the_way=in_the_way)


def test_no_push_is_planned_over_the_edge_of_a_stand():
    stand, goal = block(0.42, -0.15, (0.2, 0.2), 0.08), block(0.42, 0.18)
    thing = block(0.42, -0.15, top=0.12, bottom=0.08)
    heights = table_with(thing, stand, goal)
    with pytest.raises(NoAnchor, match="off what it stands on"):
        plan_push(known(thing), known(goal), Relation.NEAR, heights, TCP, SETTINGS)


def placed(receiver, relation, heights):
    return plan_place(HELD_CUBE, known(receiver), relation, heights, TCP, 0.04, SETTINGS)


def test_nothing_is_set_on_a_slope():
    ramp = block(0.42, 0.1, (0.16, 0.14), 0.15)
    level = table_with(ramp)
    assert placed(ramp, Relation.ON, level).fall_m < 0.01
    rise = np.where(level.above > 0, 0.7 * (level.centres[..., 0] - 0.5), 0).astype(np.float32)
    with pytest.raises(NoAnchor, match="no level spot"):
        placed(ramp, Relation.ON, replace(level, above=level.above + rise))


def test_nothing_goes_in_what_is_seen_only_as_a_sliver():
    sliver = block(0.42, 0.1, (0.075, 0.008), 0.01, hollow=None)
    with pytest.raises(NoAnchor, match="only 8 mm across"):
        placed(sliver, Relation.IN, table_with())


@pytest.mark.parametrize(("gap_m", "pushes"), [(0.002, True), (0.032, False)])
def test_a_neighbour_is_pushed_only_if_it_plainly_leaves_no_room(gap_m, pushes):
    book = block(0.4, 0.075 + gap_m, (0.14, 0.1), 0.025)
    _, words = refusal(target=block(0.4, 0, (0.11, 0.05), 0.025), book=book)
    assert "In the way: 'book'" in words and ("push_aside" in words) == pushes


def test_what_an_open_drawer_would_cover_is_moved_first_if_the_plan_takes_it():
    lane = block(0.45, 0, (0.18, 0.24), top=0.15, bottom=0.09)
    tracks = tracks_of(bowl=block(0.45, 0.05), spoon=block(0.45, -0.05), cup=block(0.45, 0.3))
    Room(RIG, tracks, planned=["cup"]).check_not_under(lane, tracks)
    with pytest.raises(NoAnchor) as refused:
        Room(RIG, tracks, planned=["bowl", "cup"]).check_not_under(lane, tracks)
    advice = "To make room: pick 'bowl' (forward 450 mm, left 50 mm) and place it elsewhere"
    assert refused.value.message.endswith(advice)


def test_holes_in_the_depth_of_a_raised_floor_do_not_lower_it():
    drawer = block(0.45, 0, (0.2, 0.2), top=0.16, bottom=0.1, hollow=True)
    heights = table_with(drawer, replace(drawer, top=0.11, hollow=False))
    whole_z = floor_z(heights, drawer)
    heights.above[::2, ::2] = 0  # the table, as it was seen before the drawer opened
    assert floor_z(heights, drawer) == whole_z == pytest.approx(0.11 + RIG.table.z_at(drawer.xy))
