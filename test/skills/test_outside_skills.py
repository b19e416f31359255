"""A lab's own skills get the built-in ones' care of the jaws, and a faulty one is named."""

import asyncio
import math
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from support.logic import IDS, PICK, RIG, ManualClock, ScriptedAsker, arm_at, down_at, in_loop
from support.logic import observation as seen
from support.perception import Table
from support.plugins import install
from support.scripted_ports import AttemptPorts, attempt, propose, to

from motormind_ros.core.asking import Rejected
from motormind_ros.core.errors import NoAnchor, UsageError
from motormind_ros.core.geometry import Pose
from motormind_ros.core.motion import Kind
from motormind_ros.core.observations import Anchor, Measurement, Survey
from motormind_ros.core.plan import AttemptReport, Ending, Relation, Subgoal
from motormind_ros.core.settings import load_settings
from motormind_ros.core.values import Truth
from motormind_ros.model.role_schemas import reply_types
from motormind_ros.roles.planner.checks import Step, to_subgoal
from motormind_ros.roles.verifier.judging import Verifier
from motormind_ros.skills import registry
from motormind_ros.skills.base import Skill
from motormind_ros.skills.pick import Pick

LAB = """
from motormind_ros.core.values import Truth
from motormind_ros.skills.base import Skill

class Dip(Skill):
    name, planner_text, takes_receiver = "dip", "dip the held target in the receiver.", True
    hold_before = hold_after = Truth.TRUE

class Pluck(Skill):
    name, planner_text, hold_after = "pluck", "pull the target off.", Truth.TRUE

class Flip(Skill):
    name, planner_text = "flip", "take the target, turn it over and let go."

    def finished(self, state):
        return "it has let go" if state.released else ""
"""
DIP = Subgoal("dip-2", "dip", "dip it", "it has been dipped", "cube", "bowl", Relation.IN)
OPEN = {"action": "gripper", "command": "open"}
HERE = down_at(0.4, 0.0, 0.1)
YES = {"evidence": "it looks done", "done": True, "plan_at_fault": False}


@pytest.fixture(autouse=True)
def forget_plugins():
    yield
    registry.skill_named.cache_clear()


@pytest.fixture
def lab(tmp_path, monkeypatch):
    points = "\n".join(f"{each.lower()} = lab:{each}" for each in ("Dip", "Pluck", "Flip"))
    install(tmp_path, monkeypatch, "lab", LAB, f"[motormind_ros.skills]\n{points}")


def holding(**survey):
    ports = AttemptPorts(**survey)
    ports.arm = arm_at(z=0.05, hold=Truth.TRUE, opening_m=0.04)
    return ports


async def verdict_on(subgoal, hold):
    """By a model that always says yes, and geometry that always says no."""

    async def observe(ids):
        return seen(arm_at(hold=hold))

    async def measure(ids, observation_id, requirements):
        return [Measurement(Truth.FALSE, f"not {requirements[0].relation.value}")]

    senses, settings = SimpleNamespace(observe=observe, measure=measure), load_settings({})
    verifier = Verifier(senses, ScriptedAsker(YES), RIG, settings.verifier, ManualClock())
    report = AttemptReport(IDS, Ending.CLAIMED_DONE, "done", ("moved",), True)
    return await verifier.judge_attempt(IDS, "do it", subgoal, report)


@pytest.mark.parametrize(
    ("skill", "hold", "reason", "replan"),
    [
        ("dip", Truth.TRUE, "it looks done", False),  # `in` would also mean let go
        ("dip", Truth.FALSE, "the jaws hold nothing", True),
        ("pluck", Truth.FALSE, "the jaws hold nothing", False),
        ("pluck", Truth.UNKNOWN, "no hold was measured", False),
        ("pluck", Truth.TRUE, "not held", True),
        ("flip", Truth.TRUE, "the jaws have not let go", False),
    ],
)
def test_the_verifier_holds_a_skill_to_the_jaws_that_it_declares(lab, skill, hold, reason, replan):
    verdict = asyncio.run(verdict_on(replace(DIP, skill=skill), hold))
    assert (verdict.reason, verdict.replan) == (reason, replan)
    assert verdict.done == (reason == YES["evidence"])


@in_loop
async def test_a_skill_that_carries_ends_when_its_payload_is_gone(lab):
    ports, asker = holding(), ScriptedAsker(propose(OPEN), propose(to("grasp")))
    assert (await attempt(ports, asker, DIP).run()).ending is Ending.LOST_HOLD
    assert len(ports.batches) == 1


@in_loop
async def test_a_carried_payload_rises_over_the_table_before_a_long_way(lab):
    far = {"action": "translate", "direction": "left", "distance_mm": 200}
    ports = holding()
    await attempt(ports, ScriptedAsker(propose(far), propose(done=True)), DIP).run()
    rise, across = ports.batches[0].primitives
    assert rise.kind is Kind.MOVE and np.allclose(rise.translation_m, [0, 0, 0.1])
    assert np.allclose(across.translation_m, [0, 0.2, 0])


@in_loop
async def test_a_skill_that_grasps_and_lets_go_again_is_told_of_the_release(lab):
    flip = replace(PICK, skill="flip")
    report = await attempt(holding(), ScriptedAsker(propose(OPEN)), flip).run()
    assert (report.ending, report.reason) == (Ending.MEASURED_DONE, "it has let go")


def test_a_receiver_needs_no_relation_if_the_skill_brings_none_about(lab):
    step = {"text": "", "criterion": "", "target": "spoon", "receiver": "cup", "requirement": 0}
    assert to_subgoal(Step(skill="dip", relation="other", **step), 1).receiver == "cup"


def test_with_a_payload_the_target_may_be_another_object(lab):
    table = Table(seed=1)
    table.pick("blue cube")
    assert table.locate("dip", "blue cube", "bowl").target.method == "carried"
    bowl = table.locate("dip", "bowl").target
    assert np.allclose(bowl.centre_m[:2], table.world.object_pose("bowl").position[:2], atol=0.02)


def added(monkeypatch, **members):
    skill = type("Added", (Skill,), {"name": "added", "planner_text": "do it."} | members)
    monkeypatch.setitem(registry.SKILLS.built_in, skill.name, skill)
    return replace(PICK, skill=skill.name)


def giving(answer):
    return lambda self, *arguments: answer


async def unasked_steps(monkeypatch, settled=True, **members):
    out = Anchor("out", "", down_at(0.35, 0.0, 0.05), contact=True)
    ports = holding(anchors=(Anchor("above_it", "", HERE), out), settled=settled)
    carrying = {"hold_before": Truth.TRUE, "hold_after": Truth.TRUE, "follow_up": giving("out")}
    subgoal = added(monkeypatch, **carrying | members)
    await attempt(ports, ScriptedAsker(propose(done=True)), subgoal).run()
    return [step for batch in ports.batches for step in batch.primitives]


@in_loop
async def test_a_follow_up_to_a_straight_anchor_is_straight(monkeypatch):
    (pull,) = await unasked_steps(monkeypatch, straight_anchors=("out",))
    assert pull.kind is Kind.PUSH and np.allclose(pull.translation_m, [0.05, 0, 0])


def refusing(self, anchor, tcp):
    raise Rejected("not from here")


@pytest.mark.parametrize("case", [{"check_move": refusing}, {"settled": False}])
def test_a_follow_up_goes_nowhere_that_the_model_may_not(monkeypatch, case):
    assert not asyncio.run(unasked_steps(monkeypatch, **case))


@pytest.mark.parametrize(
    ("members", "problem"),
    [
        ({"name": "two words"}, "Added.name must be"),
        ({"planner_text": ("one,", "two")}, "Added.planner_text must be text"),
        ({"hold_after": True}, "Added.hold_after must be Truth.TRUE"),
        ({"achieves": {"in"}}, "Added.achieves must be"),
        ({"straight_anchors": "down"}, "Added.straight_anchors must be"),
        ({"suits": lambda self, rig: True}, "Added.suits must be a classmethod"),
    ],
)
def test_a_wrong_declaration_stops_the_planner_and_doctor(monkeypatch, members, problem):
    added(monkeypatch, **members)
    for start in (lambda: registry.planned_skills(RIG), lambda: reply_types(1)):
        with pytest.raises(UsageError, match=problem):
            start()


def test_a_name_that_is_taken_is_refused(tmp_path, monkeypatch):
    copy = type("Copy", (Skill,), {"name": "pick"})
    assert registry._by_name([Pick, Pick]) == {"pick": Pick}
    with pytest.raises(UsageError, match=r"Pick and .*Copy are both named 'pick'"):
        registry._by_name([Pick, copy])
    install(tmp_path, monkeypatch, "shove", "", "[motormind_ros.skills]\nPush = shove:Push")
    with pytest.raises(UsageError, match="shove:Push is named 'push', as a built-in"):
        registry.planned_skills(RIG)


@pytest.mark.parametrize(
    ("method", "body", "problem"),
    [
        ("anchors", lambda self, scene: 1 / 0, "raised ZeroDivisionError"),
        ("anchors", giving(None), "gave None"),
        ("anchors", giving([HERE]), "gave .Pose"),
        ("anchors", giving([Anchor("Down", "", HERE)]), "lower-case"),
        ("anchors", giving([Anchor("down", "", HERE)] * 2), "distinct"),
        ("anchors", giving([Anchor("down", "", Pose(np.zeros(2)))]), "Pose"),
        ("anchors", giving([Anchor("down", "", Pose(rotation=-np.eye(3)))]), "rotation matrix"),
        ("amended", giving(None), "must give a Survey"),
        ("objects", giving("cube"), "gave 'cube'"),
        ("finished", giving(np.True_), "must give text"),
        ("failure", giving(True), "must give text"),
        ("end_state", giving("held"), "must give a Requirement"),
    ],
)
def test_a_faulty_method_is_named_with_its_skill(monkeypatch, method, body, problem):
    skill = registry.skill_of(added(monkeypatch, **{method: body}))
    with pytest.raises(RuntimeError, match=f"{method} of the skill 'added' .*{problem}"):
        getattr(skill, method)(None)


@pytest.mark.parametrize(
    "anchor",
    [
        Anchor("down", "", down_at(math.nan, 0, 0.1)),
        Anchor("down", "", down_at(400, 0, 100)),
        Anchor("down", "", down_at(0.4, 0, 0.1, yaw=math.nan)),
        Anchor("down", "", HERE, opening_m=math.nan),
    ],
)
def test_an_anchor_that_is_nowhere_is_not_offered(monkeypatch, anchor):
    survey = Survey(IDS, "", anchors=(anchor,))
    skill = registry.skill_of(added(monkeypatch, anchors=giving([anchor]), amended=giving(survey)))
    for call in (lambda: skill.anchors(None), lambda: skill.amended(survey, None)):
        with pytest.raises(NoAnchor, match="the skill 'added' gave the anchor 'down'"):
            call()
