"""The executor is told the gripper's orientation, its reach, and where a held target is."""

import numpy as np
import pytest
from support.world import RIG

from motormind_ros.core.formatting import TURNS
from motormind_ros.core.geometry import vector
from motormind_ros.core.memory import Footage
from motormind_ros.core.motion import ArmState
from motormind_ros.core.observations import Fix, Survey
from motormind_ros.core.plan import Subgoal
from motormind_ros.core.settings.mission import ExecutorSettings
from motormind_ros.core.values import Ids
from motormind_ros.perception.scene.robot_geometry import pointing_down
from motormind_ros.roles.executor.request import Turn, executor_request
from motormind_ros.skills.registry import skill_of

DOWN = pointing_down((0.4, 0.0), 0.2, 0.0)


def asked(tcp, target=None):
    skill = skill_of(Subgoal("", "move", "", ""))
    turn = Turn(skill, ArmState(pose=tcp), Survey(Ids(), "", target))
    request = executor_request("", turn, [], Footage(), RIG, ExecutorSettings())
    return "\n".join(request.parts)


@pytest.mark.parametrize(
    ("turn", "degrees", "words"),
    [
        ("turn_left", 0, "pointing straight down, closing on a line that runs left\n"),
        (
            "turn_left",
            20,
            "straight down, closing on a line that runs left (20 degrees towards back)\n",
        ),
        ("turn_right", 80, "closing on a line that runs forward (10 degrees towards left)\n"),
        (
            "tilt_forward",
            45,
            "pointing 45 degrees from down towards forward, closing on a line that",
        ),
        ("tilt_right", 90, "pointing right, closing on a line that runs straight "),
    ],
)
def test_the_orientation_is_given_from_the_nearest_direction(turn, degrees, words):
    assert words in asked(DOWN.moved(vector(), TURNS[turn] * np.radians(degrees)))


def test_the_reach_and_the_place_of_a_held_target_are_stated():
    held = Fix("cup", vector(0.43, 0.0, 0.18), vector(0.07, 0.07, 0.09), 0, 0.01, 0, "carried", ())
    text = asked(DOWN, held)
    assert "180 to 620 mm around the base, within forward 100 to 750, left -450 to 450" in text
    assert "From the fingertips to its centre: forward 30 mm, down 20 mm." in text
