"""A proposal that was asked ahead runs only in the state that it was asked about."""

import asyncio
from dataclasses import replace

import pytest
from support.logic import IDS, PICK, PLACE, ScriptedAsker, arm_at, down_at, in_loop, settle, text_of
from support.scripted_ports import ANCHORS, CUBE, AttemptPorts, attempt, propose, to

from motormind_ros.core.errors import Code, MotorMindError
from motormind_ros.core.geometry import vector
from motormind_ros.core.motion import BatchStatus, Kind, Stop, StopCause
from motormind_ros.core.observations import Anchor, ChangeKind, Survey
from motormind_ros.core.plan import Ending, MissionState, Phase, Plan
from motormind_ros.core.values import Truth
from motormind_ros.model.schema import plain_schema
from motormind_ros.roles.executor.actions import EarlyProposal
from motormind_ros.roles.executor.ahead import Ahead
from motormind_ros.roles.executor.prediction import Prediction
from motormind_ros.skills.insert import Insert
from motormind_ros.skills.registry import skill_of

GRASP = propose(to("grasp"), {"action": "gripper", "command": "close"})
RELEASE = propose(to("place"), {"action": "gripper", "command": "open"})
DONE = propose(done=True)
BOWL = replace(CUBE, label="bowl", centre_m=vector(0.4, -0.1, 0.02))
PLACING = (
    Anchor("above_place", "Hover.", down_at(0.4, -0.1, 0.15)),
    Anchor("place", "Place.", down_at(0.4, -0.1, 0.04), True, 0.06),
)
FETCH = replace(PICK, receiver=PLACE.receiver)


class Ports(AttemptPorts):
    """`meanwhile` happens during the first batch."""

    def __init__(self, meanwhile=lambda ports: None, catches=(True,), **given):
        super().__init__(catches, **given)
        self.meanwhile, self.news = meanwhile, {}

    async def locate(self, ids, observation_id, subgoal, afresh):
        survey = await super().locate(ids, observation_id, subgoal, afresh)
        anchors = PLACING if subgoal == PLACE else survey.anchors
        return replace(survey, **{"receiver": BOWL, "anchors": anchors, **self.news})

    async def execute(self, batch):
        await settle()
        result = await super().execute(batch)
        if len(self.batches) == 1:
            self.meanwhile(self)
        return result

    def worked_jaws(self, closing):
        steps = (step for batch in self.batches for step in batch.primitives)
        return any(s.kind is Kind.GRIPPER and (s.opening_m == 0) == closing for s in steps)


def early(asker):
    return ["Predicted for after" in text_of(each) for each in asker.requests]


def surveyed(**news):
    return lambda ports: ports.news.update(news)


def felt(**changes):
    return lambda ports: setattr(ports, "arm", replace(ports.arm, **changes))


async def picked(asker, ports, following=PLACE, **settings):
    ahead = Ahead()
    ahead.on_plan(Plan((), (FETCH, following)))
    return ahead, await attempt(ports, asker, FETCH, ahead=ahead, **settings).run()


@in_loop
async def test_a_pick_and_its_place_wait_for_no_question_of_their_own():
    asker, ports = ScriptedAsker(GRASP, RELEASE, DONE), Ports()
    ahead, report = await picked(asker, ports)
    assert report.ending is Ending.MEASURED_DONE and early(asker) == [True, True]
    await attempt(ports, asker, PLACE, ahead=ahead).run()
    assert ports.arm.hold is Truth.FALSE and early(asker) == [True, True, False]


@pytest.mark.parametrize(
    "meanwhile",
    [
        felt(epoch="e2"),
        felt(pose=down_at(0.4, 0.12, 0.12)),
        felt(pose=down_at(0.4, 0.1, 0.12, yaw=0.2)),
        surveyed(target=replace(CUBE, centre_m=vector(0.4, 0.13, 0.02))),
        surveyed(target=None),
        surveyed(settled=False),
        surveyed(anchors=ANCHORS[:1]),
        surveyed(remarks=("cube: the views chose different objects",)),
    ],
    ids=["epoch", "shifted", "turned", "moved", "lost", "provisional", "anchors", "remark"],
)
@in_loop
async def test_any_other_state_is_asked_about_again(meanwhile):
    asker, ports = ScriptedAsker(GRASP, DONE), Ports(meanwhile)
    await attempt(ports, asker, ahead=Ahead()).run()
    assert early(asker) == [True, False] and not ports.worked_jaws(closing=True)


def test_jaws_that_may_hold_something_are_not_the_empty_ones_of_a_prediction():
    survey = Survey(IDS, "", CUBE, anchors=ANCHORS)
    prediction = Prediction(skill_of(PICK), arm_at(), survey)
    assert not prediction.mismatch(arm_at(), survey)
    assert "jaws" in prediction.mismatch(arm_at(hold=Truth.UNKNOWN), survey)


@pytest.mark.parametrize(
    ("kind", "answered"), [("intrusion", True), ("target_moved", True), ("elsewhere", False)]
)
@in_loop
async def test_a_change_in_the_scene_drops_the_question_or_its_answer(kind, answered):
    ahead, asker = Ahead(), ScriptedAsker(GRASP if answered else asyncio.Future(), DONE)
    ports = Ports(lambda _: ahead.on_change(ChangeKind(kind)))
    await attempt(ports, asker, ahead=ahead).run()
    assert early(asker) == [True, False] and not ports.worked_jaws(closing=True)


@in_loop
async def test_an_answer_that_has_come_outlives_a_change_off_the_path():
    ahead, asker = Ahead(), ScriptedAsker(GRASP, DONE)
    ports = Ports(lambda _: ahead.on_change(ChangeKind.ELSEWHERE))
    await attempt(ports, asker, ahead=ahead).run()
    assert early(asker)[0] and ports.worked_jaws(closing=True)


def test_an_early_reply_is_offered_no_claim_no_shift_and_no_watching():
    offered = str(plain_schema(EarlyProposal))
    assert "move_to" in offered and not any(e in offered for e in ("done", "up_mm", "watch"))


@pytest.mark.parametrize(
    "reply",
    [DONE, propose({"action": "wait", "seconds": 1}), MotorMindError(Code.MODEL_SERVER, "down")],
)
@in_loop
async def test_a_claim_a_wait_or_a_failure_is_asked_again(reply):
    asker = ScriptedAsker(reply, GRASP)
    report = await attempt(Ports(), asker, ahead=Ahead()).run()
    assert report.ending is Ending.MEASURED_DONE and early(asker) == [True, False]


@in_loop
async def test_a_model_that_insists_on_a_free_move_gets_the_full_question():
    late, nudge = asyncio.Future(), {"action": "translate", "direction": "up", "distance_mm": 5}
    asker = ScriptedAsker(late, GRASP, tries=1)
    running = asyncio.ensure_future(attempt(Ports(), asker, ahead=Ahead()).run())
    while not (asker.requests and asker.requests[0].needed.is_set()):
        await asyncio.sleep(0)
    late.set_result(propose(nudge))
    assert (await running).ending is Ending.MEASURED_DONE and early(asker) == [True, False]


@in_loop
async def test_a_stop_while_the_answer_is_awaited_moves_nothing_and_leaves_no_task():
    asker, ports, before = ScriptedAsker(asyncio.Future()), Ports(), asyncio.all_tasks()
    trying = attempt(ports, asker, ahead=Ahead())
    running = asyncio.ensure_future(trying.run())
    while not (asker.requests and asker.requests[0].needed.is_set()):
        await asyncio.sleep(0)
    trying.on_stop(Stop(StopCause.UNSAFE, "a hand"))
    assert (await running).ending is Ending.FAULTED and len(ports.batches) == 1
    await settle()
    assert asyncio.all_tasks() == before


@in_loop
async def test_a_refused_or_rejected_move_drops_its_question():
    asker, ports = ScriptedAsker(GRASP, DONE), Ports(statuses=[BatchStatus.REFUSED])
    await attempt(ports, asker, ahead=Ahead()).run()
    assert early(asker) == [True, False] and not ports.worked_jaws(closing=True)


@pytest.mark.parametrize(
    "between",
    [
        lambda ahead, ports: ahead.on_plan(Plan((), (PLACE,))),
        lambda ahead, ports: ahead.on_mission(MissionState(phase=Phase.PLANNING)),
        lambda ahead, ports: ahead.on_mission(MissionState(phase=Phase.WAITING)),
        lambda ahead, ports: felt(epoch="e2")(ports),
        lambda ahead, ports: surveyed(remarks=("the jaws closed where 'corn' was",))(ports),
        lambda ahead, ports: surveyed(receiver=replace(BOWL, centre_m=vector(0.5)))(ports),
    ],
    ids=["replan", "instruction", "help", "stop", "wrong_object", "moved_receiver"],
)
@in_loop
async def test_the_place_is_asked_again_after_whatever_came_between(between):
    asker, ports = ScriptedAsker(GRASP, RELEASE, DONE), Ports()
    ahead, _ = await picked(asker, ports)
    between(ahead, ports)
    await attempt(ports, asker, PLACE, ahead=ahead).run()
    assert early(asker) == [True, True, False] and ports.arm.hold is Truth.TRUE


@in_loop
async def test_an_empty_close_drops_the_question_about_the_place():
    asker, ports = ScriptedAsker(GRASP, asyncio.Future(), DONE), Ports(catches=[False])
    before = asyncio.all_tasks()
    await picked(asker, ports)
    await settle()
    assert early(asker) == [True, True, False] and asyncio.all_tasks() == before


@pytest.mark.parametrize(
    "following", [replace(PLACE, skill=Insert.name), replace(PLACE, target="corn")]
)
@in_loop
async def test_a_step_that_cannot_be_foreseen_is_not_asked_ahead(following):
    asker = ScriptedAsker(GRASP, RELEASE)
    await picked(asker, Ports(), following)
    assert early(asker) == [True]


@pytest.mark.parametrize(("waited_s", "lets_go_at_m"), [(1.0, 0.04), (5.0, 0.05)])
@in_loop
async def test_a_load_that_hung_through_a_slow_reply_is_measured_again(waited_s, lets_go_at_m):
    late, ports = asyncio.Future(), Ports()
    ports.arm = arm_at(0.4, 0.1, 0.15, hold=Truth.TRUE, opening_m=0.04, stamp_s=-waited_s)
    running = asyncio.ensure_future(attempt(ports, ScriptedAsker(late, DONE), PLACE).run())
    await settle()
    ports.news["anchors"] = PLACING[0], replace(PLACING[1], pose=down_at(0.4, -0.1, 0.05))
    late.set_result(RELEASE)
    await running
    assert ports.arm.pose.position[2] == pytest.approx(lets_go_at_m)


@pytest.mark.parametrize("setting", ["safety.dry_run", "monitor.synchronous"])
@in_loop
async def test_the_model_is_asked_before_any_move_where_a_setting_promises_that(setting):
    asker, ports = ScriptedAsker(DONE), Ports()
    ports.monitored = settle
    await picked(asker, ports, **{setting: True})
    assert early(asker) == [False] and not ports.batches
