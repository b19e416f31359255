"""A measured "no" outranks the model, and nothing unjudged counts as done."""

import pytest
from support.logic import (
    CUBE_IN_BOWL,
    IDS,
    PICK,
    PLACE,
    RIG,
    ScriptedAsker,
    arm_at,
    in_loop,
    observation,
    text_of,
)

from motormind_ros.core.plan import AttemptReport, Ending
from motormind_ros.core.scene import Measurement
from motormind_ros.core.settings.verifier import VerifierSettings
from motormind_ros.core.values import Truth
from motormind_ros.roles.verifier import Verifier

CLAIM = AttemptReport(IDS, Ending.CLAIMED_DONE, "trust me", ("moved",), True, observation(arm_at()))


class Senses:
    def __init__(self, hold=Truth.FALSE, measured=Truth.UNKNOWN):
        self._hold, self._measured = hold, measured

    async def observe(self, ids):
        return observation(arm_at(hold=self._hold))

    async def measure(self, ids, observation_id, requirements):
        return [Measurement(self._measured, "by ruler")]


def verifier(senses, asker, **settings):
    return Verifier(senses, asker, RIG, VerifierSettings(**settings))


def task(met):
    return {"requirements": [{"evidence": "by eye", "met": met}], "task_done": met == "yes"}


@pytest.mark.parametrize(
    ("subgoal", "hold"), [(PICK, Truth.FALSE), (PICK, Truth.UNKNOWN), (PLACE, Truth.TRUE)]
)
@in_loop
async def test_the_jaws_settle_a_failure_without_the_model(subgoal, hold):
    verdict = await verifier(Senses(hold), ScriptedAsker()).judge_attempt(IDS, "x", subgoal, CLAIM)
    assert (verdict.done, verdict.basis, verdict.replan) == (False, "measured", False)


@pytest.mark.parametrize("right_object", [True, False])
@in_loop
async def test_a_hold_is_checked_for_identity_without_the_executors_claim(right_object):
    asker = ScriptedAsker({"evidence": "e", "done": right_object, "plan_at_fault": False})
    verdict = await verifier(Senses(Truth.TRUE), asker).judge_attempt(IDS, "x", PICK, CLAIM)
    assert (verdict.done, verdict.replan) == (right_object, not right_object)
    assert "trust me" not in text_of(asker.requests[0])


@pytest.mark.parametrize(
    ("seen", "measured", "met", "basis"),
    [
        ("yes", Truth.TRUE, Truth.TRUE, "both"),
        ("yes", Truth.UNKNOWN, Truth.TRUE, "model"),
        ("yes", Truth.FALSE, Truth.FALSE, "measured"),
        ("cannot_tell", Truth.TRUE, Truth.TRUE, "both"),
        ("cannot_tell", Truth.UNKNOWN, Truth.UNKNOWN, "model"),
        ("no", Truth.TRUE, Truth.UNKNOWN, "both"),
        ("no", Truth.UNKNOWN, Truth.FALSE, "model"),
    ],
)
@in_loop
async def test_the_task_is_done_only_if_neither_check_objects(seen, measured, met, basis):
    subject = verifier(Senses(measured=measured), ScriptedAsker(task(seen)))
    verdict = await subject.judge_task(IDS, "x", [CUBE_IN_BOWL], ["moved"])
    assert (verdict.done, verdict.met, verdict.basis) == (met is Truth.TRUE, (met,), basis)


@pytest.mark.parametrize(("log", "done"), [(["moved"], True), ([], False)])
@in_loop
async def test_measuring_can_be_switched_off_unless_the_arm_never_moved(log, done):
    senses = Senses(measured=Truth.FALSE)
    subject = verifier(senses, ScriptedAsker(task("yes")), measure_requirements=False)
    assert (await subject.judge_task(IDS, "x", [CUBE_IN_BOWL], log)).done is done


@in_loop
async def test_a_reply_that_skips_the_requirements_is_no_success():
    asker = ScriptedAsker(*[{"requirements": [], "task_done": True}] * 3)
    verdict = await verifier(Senses(), asker).judge_task(IDS, "x", [CUBE_IN_BOWL], ["moved"])
    assert not verdict.done
