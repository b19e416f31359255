"""A skill is one file: the planner, perception and the executor take one from another package."""

import json
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from support.logic import (
    IDS,
    RIG,
    ScriptedAsker,
    arm_at,
    in_loop,
    observation,
    planner_of,
)
from support.perception import Table
from support.plugins import install

from motormind_ros.core.errors import UsageError
from motormind_ros.core.plan import Subgoal
from motormind_ros.core.rig import load_rig
from motormind_ros.roles.planner.planning import SoFar
from motormind_ros.ros.setup import bundled
from motormind_ros.skills import registry
from motormind_ros.skills.base import AttemptState
from motormind_ros.skills.registry import planned_skills, skill_of

EXAMPLE = Path(__file__).parents[2] / "examples" / "skill_package"
POINT = Subgoal("point_at-1", "point_at", "point at it", "it is pointed at", "blue cube")


@pytest.fixture(autouse=True)
def forget_plugins():
    yield
    registry.skill_named.cache_clear()


@pytest.fixture
def example(tmp_path, monkeypatch):
    line = (EXAMPLE / "pyproject.toml").read_text().splitlines()[-1].replace('"', "")
    source = (EXAMPLE / "point_at.py").read_text()
    install(tmp_path, monkeypatch, "point_at", source, f"[motormind_ros.skills]\n{line}")


def names(rig):
    return [each.name for each in planned_skills(rig)]


def test_the_planner_is_offered_only_what_the_rig_can_do():
    assert names(RIG) == [
        "hook",
        "hook_drawer",
        "insert",
        "move",
        "pick",
        "pick_at",
        "place",
        "pour",
        "press",
        "press_at",
        "push",
        "push_aside",
        "reorient",
        "trace",
    ]
    compliant = names(load_rig(bundled("rig.libero.yaml")))
    assert compliant == sorted({*names(RIG), "slide_drawer", "turn_knob"} - {"hook_drawer"})


@in_loop
async def test_the_planner_may_use_the_example_and_no_skill_that_is_not_on_offer(example):
    end = {"text": "pointed at", "relation": "other", "subject": "", "reference": ""}
    step = {"text": "t", "criterion": "c", "receiver": "", "relation": "other", "requirement": 0}
    plans = [
        {"rationale": "", "requirements": [end], "impossible": None, "subgoals": [step | each]}
        for each in (
            {"skill": "turn_knob", "target": "knob"},
            {"skill": "point_at", "target": ""},
            {"skill": "point_at", "target": "cube"},
        )
    ]
    asker = ScriptedAsker(*plans)
    plan = await planner_of(asker, observation(arm_at())).plan(IDS, "point", SoFar())
    assert [(each.skill, each.target) for each in plan.subgoals] == [("point_at", "cube")]
    assert "'point_at'" in asker.corrections[0] and "needs a target" in asker.corrections[1]
    (request,) = asker.requests
    assert "  point_at: point at the target from above" in request.system
    assert "point_at" in json.dumps(request.reply.model_json_schema())


def test_the_example_brings_the_fingers_over_its_target_and_then_ends(example):
    table = Table(seed=1)
    cube = table.world.object_pose("blue_cube").position

    def finished():
        survey = table.locate("point_at", "blue cube")
        return skill_of(POINT).finished(AttemptState(table.arm(), survey, False, ""))

    assert not finished()
    table.go("above_pointing")
    assert finished() and table.arm().opening_m < 0.005
    assert np.allclose(table.world.tcp().position[:2], cube[:2], atol=0.02)


def test_an_unknown_skill_is_answered_with_those_that_exist():
    assert skill_of(replace(POINT, skill="Pick")).grasps
    with pytest.raises(UsageError, match="did you mean 'pick'"):
        skill_of(replace(POINT, skill="pik"))


@pytest.mark.parametrize(
    ("name", "source", "problem"),
    [
        ("odd", "Added = 3", "not a subclass of Skill"),
        ("misnamed", "from motormind_ros.skills.pick import Pick as Added", "must be 'misnamed'"),
    ],
)
def test_a_faulty_entry_point_is_named(tmp_path, monkeypatch, name, source, problem):
    install(tmp_path, monkeypatch, name, source, f"[motormind_ros.skills]\n{name} = {name}:Added")
    with pytest.raises(UsageError, match=problem):
        planned_skills(RIG)


def test_the_skills_load_without_perception():
    code = "import sys, motormind_ros.skills.registry; print('cv2' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"
