"""The whole scene's report, on rendered frames: what else has moved, and nothing that has not."""

from support.perception import Table
from support.world import wait

from motormind_ros.core.geometry import Pose
from motormind_ros.core.plan import Relation, Skill
from motormind_ros.core.values import Truth

CUBE_IN_BOWL = "blue_cube", Relation.IN, "bowl"


def put(table, name, receiver, offset):
    table.world.set_object(name, Pose(table.world.object_pose(receiver).position + offset))
    wait(table.world, 1.0)


def effects(report):
    return {each.phrase: each.kind.value for each in report.side_effects}


def test_an_undisturbed_mission_has_no_side_effect_and_no_question():
    table = Table()
    table.pick("blue_cube", "bowl")
    table.place(*CUBE_IN_BOWL)
    asked = len(table.queries)
    for _ in range(2):
        report = table.inspect(CUBE_IN_BOWL)
        assert report.measurements[0].truth is Truth.TRUE
        assert not report.side_effects and not report.changed
    assert len(table.queries) == asked


def test_a_stray_in_the_receiver_can_be_picked_by_its_phrase():
    table = Table()
    table.locate(Skill.PICK, "blue_cube", "box")
    put(table, "corn", "box", (0, 0, 0.01))
    report = table.inspect(("blue_cube", Relation.IN, "box"))
    assert effects(report) == {"corn": "in_receiver"}
    assert report.side_effects[0].receiver == "box"
    table.pick("corn")
    assert table.world.objects()["corn"].held
