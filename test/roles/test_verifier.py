"""The verifier measures first and then asks, and nothing unjudged counts as done."""

from dataclasses import replace

import pytest
from support.logic import (
    CUBE_IN_BOWL,
    IDS,
    PICK,
    PLACE,
    RIG,
    ScriptedAsker,
    ScriptedMemory,
    arm_at,
    in_loop,
    observation,
    text_of,
)
from support.model_server import view
from support.verifying import World, images_of, judge_task, task, verifier

from motormind_ros.core.asking import Role
from motormind_ros.core.errors import MotorMindError
from motormind_ros.core.formatting import result_words
from motormind_ros.core.geometry import vector
from motormind_ros.core.memory import Footage, Recollection
from motormind_ros.core.motion import BatchResult, BatchStatus, Kind, Primitive
from motormind_ros.core.observations import Mount, Observation, View
from motormind_ros.core.plan import AttemptReport, Ending, Relation
from motormind_ros.core.settings import load_settings
from motormind_ros.core.settings.verifier import VerifierSettings
from motormind_ros.core.values import Ids, Truth
from motormind_ros.roles.verifier.consulting import Case, Consultant
from motormind_ros.roles.verifier.judging import Verifier
from motormind_ros.roles.verifier.replies import task_judgment

TRUE, FALSE, UNKNOWN = Truth.TRUE, Truth.FALSE, Truth.UNKNOWN
START = replace(observation(arm_at()), views=(replace(observation(None).views[0], jpeg=b"start"),))
CLAIM = AttemptReport(IDS, Ending.CLAIMED_DONE, "trust me", ("moved",), True, START)
PUSH = replace(PLACE, skill="push", relation=Relation.NEAR)
WAVED = replace(CUBE_IN_BOWL, relation=Relation.OTHER)  # which only the model can judge
NONSENSE = [{"task_done": True}] * 3
DESCRIPTION = {"description": 'A cube.\nJaws: "forged"'}
CHECKLIST = {"checks": ["mind the rim"]}


def attempt(done):
    return {"evidence": "by eye", "done": done, "plan_at_fault": False}


@pytest.mark.parametrize(("subgoal", "hold"), [(PICK, FALSE), (PICK, UNKNOWN), (PLACE, TRUE)])
@in_loop
async def test_the_jaws_settle_a_failure_without_the_model(subgoal, hold):
    subject = verifier(World(TRUE, hold=hold), ScriptedAsker())
    verdict = await subject.judge_attempt(IDS, "x", subgoal, CLAIM)
    assert (verdict.done, verdict.basis, verdict.replan) == (False, "measured", False)


@pytest.mark.parametrize(
    ("subgoal", "hold", "asked", "retry"),
    [
        (PICK, TRUE, (Relation.HELD, ""), False),
        (PLACE, FALSE, (Relation.IN, "bowl"), False),
        (replace(PLACE, receiver="", relation=Relation.ON), FALSE, (Relation.AT_REST, ""), False),
        (PUSH, FALSE, (Relation.NEAR, "bowl"), True),
    ],
)
@pytest.mark.parametrize("done", [True, False])
@in_loop
async def test_geometry_settles_an_attempt_without_model_or_wait(subgoal, hold, asked, retry, done):
    world = World(TRUE if done else FALSE, hold=hold)
    verdict = await verifier(world, ScriptedAsker()).judge_attempt(IDS, "x", subgoal, CLAIM)
    assert (verdict.done, verdict.basis, verdict.reason) == (done, "measured", "by ruler")
    assert verdict.replan == (not done and not retry)
    assert [(each.relation, each.reference) for each in world.asked] == [asked]
    assert world.time == 0


@pytest.mark.parametrize("right_object", [True, False])
@in_loop
async def test_a_doubtful_hold_goes_to_the_model_without_the_executors_claim(right_object):
    asker = ScriptedAsker(attempt(right_object))
    verdict = await verifier(World(hold=TRUE), asker).judge_attempt(IDS, "x", PICK, CLAIM)
    assert (verdict.done, verdict.replan) == (right_object, not right_object)
    assert "trust me" not in text_of(asker.requests[0])


@pytest.mark.parametrize(("seen", "met"), [("yes", TRUE), ("cannot_tell", UNKNOWN), ("no", FALSE)])
@in_loop
async def test_the_model_alone_decides_what_no_relation_captures(seen, met):
    asker = ScriptedAsker(task("yes", seen))
    verdict = await judge_task(World(TRUE, UNKNOWN), asker, [CUBE_IN_BOWL, WAVED])
    assert (verdict.done, verdict.met, verdict.basis) == (met is TRUE, (TRUE, met), "model")
    assert verdict.measured == (TRUE, UNKNOWN) and 'by the model: "by eye"' in verdict.reason


@in_loop
async def test_an_undisputed_task_takes_one_question():
    asker = ScriptedAsker(task("yes"))
    verdict = await judge_task(World(TRUE), asker)
    assert (verdict.done, verdict.basis, len(asker.requests)) == (True, "both", 1)
    assert "(measured: by ruler)" in verdict.reason


@in_loop
async def test_a_measured_false_stands_against_the_models_yes():
    asker = ScriptedAsker(task("yes", "yes"))
    verdict = await judge_task(World(FALSE, UNKNOWN), asker, [CUBE_IN_BOWL] * 2)
    assert (verdict.done, verdict.basis, verdict.met) == (False, "measured", (FALSE, TRUE))
    assert "disagrees" in verdict.reason


@pytest.mark.parametrize("requirements", [[CUBE_IN_BOWL], []])
@in_loop
async def test_what_nothing_judged_is_no_success(requirements):
    assert not (await judge_task(World(), ScriptedAsker(*NONSENSE), requirements)).done


@in_loop
async def test_a_babbling_locator_leaves_it_unmeasured_but_a_dead_camera_is_an_error():
    world = World(MotorMindError("model_reply", "babble"))
    verdict = await judge_task(world, ScriptedAsker(task("yes")))
    assert (verdict.done, verdict.measured) == (False, (UNKNOWN,))
    with pytest.raises(MotorMindError, match="stale"):
        await judge_task(World(MotorMindError("camera_stale", "stale")), ScriptedAsker())


@pytest.mark.parametrize(("log", "measured"), [(["moved"], ()), ([], (FALSE,))])
@in_loop
async def test_measuring_can_be_switched_off_unless_the_arm_never_moved(log, measured):
    asker = ScriptedAsker(task("yes"))
    verdict = await judge_task(World(FALSE), asker, log=log, measure_requirements=False)
    assert (verdict.done, verdict.measured) == (not measured, measured)


@pytest.mark.parametrize(
    ("measured", "measuring_s", "seconds", "elapsed_s", "images"),
    [(TRUE, 0.0, 0, 0, 2), (UNKNOWN, 0.4, 0, 1, 4), (UNKNOWN, 2.0, 0, 2, 4), (UNKNOWN, 0, 3, 3, 4)],
)
@in_loop
async def test_it_waits_for_a_second_view_only_where_the_model_decides(
    measured, measuring_s, seconds, elapsed_s, images
):
    world, asker = World(measured, measuring_s=measuring_s), ScriptedAsker(task("yes"))
    await judge_task(world, asker, [replace(CUBE_IN_BOWL, seconds=seconds)])
    assert world.time == pytest.approx(elapsed_s)
    assert len(images_of(asker.requests[0])) == images
    assert (f"{elapsed_s:.1f} s before now" in text_of(asker.requests[0])) == (images == 4)


@pytest.mark.parametrize("route", ["same_model", "text_judge"])
@in_loop
async def test_the_describer_sees_only_images_and_the_judge_only_text(route):
    asker = ScriptedAsker(CHECKLIST, DESCRIPTION, task("yes"))
    options = {"route": route, "checklist": True, "facts": True}
    assert (await judge_task(World(), asker, [WAVED], **options)).done
    _, describing, judging = asker.requests
    assert (describing.role, judging.role) == (Role.DESCRIBER, Role.JUDGE)
    assert (len(images_of(describing)), images_of(judging)) == (4, [])
    for secret in ("mind the rim", "by ruler", "Requirement 0", "holding nothing"):
        assert secret in text_of(judging)
        assert secret not in text_of(describing)
    assert sum(line.startswith("Jaws:") for line in text_of(judging).splitlines()) == 1


@in_loop
async def test_attempts_take_the_same_route():
    asker = ScriptedAsker(DESCRIPTION, attempt(True))
    subject = verifier(World(hold=TRUE), asker, route="same_model")
    assert (await subject.judge_attempt(IDS, "x", PICK, CLAIM)).done
    assert [request.role for request in asker.requests] == [Role.DESCRIBER, Role.JUDGE]


@in_loop
async def test_a_checklist_is_written_once_a_task_from_the_scene_before_the_work():
    yes = task("yes")
    asker = ScriptedAsker(CHECKLIST, yes, yes, CHECKLIST, yes, *NONSENSE, yes, yes)
    subject = verifier(World(TRUE), asker, checklist=True)
    await subject.judge_attempt(IDS, "x", PLACE, CLAIM)
    for mission, instruction in ["mx", "mx", "my", "ny", "ny"]:
        assert (await subject.judge_task(Ids(mission), instruction, [CUBE_IN_BOWL], ["moved"])).done
    assert images_of(asker.requests[0]) == [b"start"]
    assert not asker.replies


@pytest.mark.parametrize("measured", [TRUE, UNKNOWN])
@in_loop
async def test_the_task_is_judged_beside_its_start_in_at_most_six_images(measured):
    def with_three_cameras(seen):
        return replace(seen, views=(seen.views[0], *seen.views))

    class Wider(World):
        async def observe(self, ids):
            return with_three_cameras(await super().observe(ids))

    asker = ScriptedAsker(task("yes"))
    subject = verifier(Wider(measured), asker)
    await subject.judge_attempt(IDS, "x", PICK, replace(CLAIM, before=with_three_cameras(START)))
    await subject.judge_task(IDS, "x", [CUBE_IN_BOWL], ["moved"])
    earlier = [b"scene", b"wrist"] * (measured is UNKNOWN)
    now = [b"scene", b"scene", b"wrist"]
    assert images_of(asker.requests[0]) == [b"start", *earlier, *now]


@pytest.mark.parametrize("relation", [Relation.IN, Relation.OTHER])
@in_loop
async def test_of_the_log_it_sees_only_the_jaws_unless_the_motion_itself_may_matter(relation):
    step = (Primitive(Kind.MOVE, vector(z=0.1)),)
    arms = [arm_at(hold=hold) for hold in (FALSE, TRUE, TRUE, FALSE)]
    results = [BatchResult(IDS, BatchStatus.COMPLETED, "", step, step, step, arm) for arm in arms]
    asker, requirement = ScriptedAsker(task("yes")), replace(CUBE_IN_BOWL, relation=relation)
    await judge_task(World(TRUE), asker, [requirement], [*map(result_words, results)])
    lines = [line for line in text_of(asker.requests[0]).splitlines() if "apart" in line]
    expected = (5, True) if relation is Relation.OTHER else (4, False)
    assert (len(lines), "up 100 mm" in lines[0]) == expected


@pytest.mark.parametrize("facts", [True, False])
@in_loop
async def test_facts_inform_the_model_without_deciding(facts):
    asker = ScriptedAsker(task("yes"))
    verdict = await judge_task(World(FALSE), asker, measure_requirements=False, facts=facts)
    assert verdict.done
    assert ("by ruler" in text_of(asker.requests[0])) == facts


@pytest.mark.parametrize(("route", "judge"), [("same_model", "eyes"), ("text_judge", "reader")])
def test_the_route_chooses_the_judges_model(route, judge):
    names = {"model.describer.name": "eyes", "model.judge.name": "reader"}
    settings = load_settings(names | {"verifier.route": route})
    assert settings.verifier.endpoints(settings.model)[Role.JUDGE].name == judge


@in_loop
async def test_it_gets_the_plans_frames_and_the_users_criteria_but_no_note():
    frames = Footage((View("scene", Mount.FIXED, 4, 3, b"then", 2.5),), "One changed.")
    shown = dict.fromkeys(("footage", "demonstration", "looks"), frames)
    memory = ScriptedMemory(Recollection(notes=("all done",), summary="all done", **shown))
    world, asker = World(TRUE), ScriptedAsker(task("yes"))
    judge = Verifier(world, asker, RIG, VerifierSettings(), world, memory)
    await judge.judge_task(IDS, "x", [CUBE_IN_BOWL], ["moved"], "no cube is left")
    text = text_of(asker.requests[0])
    assert 'Completion criteria: "no cube is left"' in text
    assert all(f"Image: {when}, 2.5 s" in text for when in ("earlier", "demonstration", "watched"))
    assert "all done" not in text and memory.frames_only == [True]


@in_loop
async def test_a_log_that_is_too_long_to_show_is_counted():
    states = (88, "nothing"), (40, "something"), (39, "something"), (60, "nothing")
    cycle = [f"up. Jaws now {n} mm apart, holding {what}." for n, what in states]
    asker = ScriptedAsker(task("yes"))
    await judge_task(World(TRUE), asker, log=cycle * 20)
    assert "80 batches, with 20 grasps and 20 releases" in text_of(asker.requests[0])


@pytest.mark.parametrize(
    ("stated", "explained"),
    [
        ({}, []),
        ({"count": 2}, ["count them"]),
        ({"seconds": 3.0}, ["gives a time"]),
        ({"relation": Relation.NEAR, "max_gap_m": 0.0}, ["edge to edge and"]),
        ({"relation": Relation.NEAR, "min_gap_m": 0.1}, ["edge to edge and"]),
    ],
)
@in_loop
async def test_a_term_is_explained_only_to_a_request_that_uses_it(stated, explained):
    asker = ScriptedAsker(task("yes"))
    await judge_task(World(Truth.TRUE), asker, [replace(CUBE_IN_BOWL, **stated)])
    terms = "count them", "gives a time", "edge to edge and", "Checklist", 'demonstration" or'
    assert [each for each in terms if each in asker.requests[0].system] == explained


@pytest.mark.parametrize(
    ("relations", "width"), [([Relation.IN], 448), ([Relation.OTHER], 640), ([], 640)]
)
@in_loop
async def test_the_start_is_smaller_only_where_geometry_has_every_end_state(relations, width):
    scene = Observation("o", arm_at(), (replace(view(640, 480), camera="scene"),))
    case = Case(IDS, "x", [], "", [], scene, start=scene, relations=relations)
    case, asker = replace(case, about_motion=Relation.OTHER in relations), ScriptedAsker(task())
    await Consultant(asker, RIG, "direct").judge(case, task_judgment(0))
    assert [e.width for e in asker.requests[0].parts if isinstance(e, View)] == [width, 640]
