"""The verifier: judges an attempt, and the whole task. A measured "no" outranks the model."""

import asyncio
from collections.abc import Sequence
from typing import Literal, Protocol

from motormind_ros.core.asking import Asker, Rejected, Reply, Request, Role
from motormind_ros.core.errors import MotorMindError
from motormind_ros.core.plan import AttemptReport, Ending, Requirement, Skill, Subgoal, Verdict
from motormind_ros.core.rig import Rig
from motormind_ros.core.scene import Measurement, Observation, Observer, View
from motormind_ros.core.settings.verifier import VerifierSettings
from motormind_ros.core.values import Ids, Truth
from motormind_ros.core.words import jaw_words, quoted
from motormind_ros.roles.bearings import camera_directions
from motormind_ros.roles.prompts import (
    fixed,
    labelled,
    listed,
    prompt,
    requirement_line,
    subgoal_lines,
)

LOG_LINES = 12
_ANSWERS = {"yes": Truth.TRUE, "no": Truth.FALSE, "cannot_tell": Truth.UNKNOWN}
_UNMEASURED = Measurement(Truth.UNKNOWN, "")


class AttemptJudgment(Reply):
    evidence: str
    done: bool
    plan_at_fault: bool


class RequirementJudgment(Reply):
    evidence: str
    met: Literal["yes", "no", "cannot_tell"]


class TaskJudgment(Reply):
    requirements: list[RequirementJudgment]
    task_done: bool


class Senses(Observer, Protocol):
    async def measure(
        self, ids: Ids, observation_id: str, requirements: Sequence[Requirement]
    ) -> Sequence[Measurement]: ...


class Verifier:
    def __init__(self, senses: Senses, asker: Asker, rig: Rig, settings: VerifierSettings) -> None:
        self._senses = senses
        self._asker = asker
        self._rig = rig
        self._settings = settings

    async def judge_attempt(
        self, ids: Ids, instruction: str, subgoal: Subgoal, report: AttemptReport
    ) -> Verdict:
        now = await self._senses.observe(ids)
        if failure := _measured_failure(subgoal, report, now.arm.hold):
            lost = subgoal.skill is Skill.PLACE and now.arm.hold is Truth.FALSE
            return Verdict(ids, False, failure, "measured", replan=lost)
        before = fixed(report.before.views)[:2] if report.before else []
        parts = (
            "\n".join(subgoal_lines(instruction, subgoal)),
            *labelled(before, "before the attempt"),
            *self._present(now, report.log, "Judge this attempt."),
        )
        request = Request(Role.VERIFIER, ids, prompt("verifier"), parts, AttemptJudgment)
        try:
            judgment = await self._asker.ask(request, lambda reply: reply)
        except MotorMindError as error:
            return _unjudged(ids, error)
        reason = judgment.evidence
        if not judgment.done and report.ending not in (Ending.CLAIMED_DONE, Ending.MEASURED_DONE):
            reason = f"{report.reason}; {reason}"
        # A pick cannot be retried with full jaws, nor a place with empty ones.
        spent = now.arm.hold is {Skill.PICK: Truth.TRUE, Skill.PLACE: Truth.FALSE}.get(
            subgoal.skill
        )
        replan = not judgment.done and (judgment.plan_at_fault or spent)
        return Verdict(ids, judgment.done, reason, "both" if spent else "model", replan)

    async def judge_task(
        self, ids: Ids, instruction: str, requirements: Sequence[Requirement], log: Sequence[str]
    ) -> Verdict:
        now = await self._senses.observe(ids)
        lines = [f"Task: {quoted(instruction)}"]
        lines += [requirement_line(index, each) for index, each in enumerate(requirements)]
        parts = ("\n".join(lines), *self._present(now, log, "Judge the whole task."))

        def complete(reply: TaskJudgment) -> TaskJudgment:
            if len(reply.requirements) != len(requirements):
                raise Rejected(f"give exactly {len(requirements)} entries under requirements")
            return reply

        # Side by side, and the model is not shown the measurements: the two checks stay apart.
        measuring = asyncio.ensure_future(self._measure(ids, now, requirements, log))
        try:
            request = Request(Role.VERIFIER, ids, prompt("verifier"), parts, TaskJudgment)
            judgment = await self._asker.ask(request, complete)
            return _combined(ids, requirements, judgment, await measuring)
        except MotorMindError as error:
            return _unjudged(ids, error)
        finally:
            measuring.cancel()
            await asyncio.gather(measuring, return_exceptions=True)

    async def _measure(
        self, ids: Ids, now: Observation, requirements: Sequence[Requirement], log: Sequence[str]
    ) -> Sequence[Measurement]:
        # A task on which the arm never moved is never called done on the model's word alone.
        if self._settings.measure_requirements or not log:
            return await self._senses.measure(ids, now.id, requirements)
        return [_UNMEASURED] * len(requirements)

    def _present(self, now: Observation, log: Sequence[str], question: str) -> list[str | View]:
        earlier = len(log) - LOG_LINES
        title = "Measured motion" + (f", after {earlier} earlier batches" if earlier > 0 else "")
        lines = [
            *camera_directions(self._rig, now.views, now.arm.pose),
            *listed(title, log[-LOG_LINES:]),
            f"Jaws: {jaw_words(now.arm)}",
            question,
        ]
        return [*labelled(now.views, "now"), "\n".join(lines)]


def _measured_failure(subgoal: Subgoal, report: AttemptReport, hold: Truth) -> str:
    """Why the attempt failed, where no model is needed to tell."""
    if report.ending in (Ending.NOT_FOUND, Ending.LOST_HOLD):
        return report.reason
    if subgoal.skill is Skill.PICK and hold is not Truth.TRUE:
        fact = "the jaws hold nothing" if hold is Truth.FALSE else "no hold was measured"
    elif subgoal.skill is Skill.PLACE and hold is not Truth.FALSE:
        fact = "the jaws have not let go"
    elif subgoal.skill in (Skill.PLACE, Skill.PUSH) and not report.moved:
        fact = "the arm did not move"
    else:
        return ""
    return fact if report.ending is Ending.CLAIMED_DONE else f"{fact}: {report.reason}"


def _unjudged(ids: Ids, error: MotorMindError) -> Verdict:
    if error.code != "model_reply":
        raise error
    return Verdict(ids, False, f"no usable judgment: {error.message}", "model")


def _combined(
    ids: Ids,
    requirements: Sequence[Requirement],
    judgment: TaskJudgment,
    measurements: Sequence[Measurement],
) -> Verdict:
    met, reasons = [], []
    for seen, measured in zip(judgment.requirements, measurements, strict=True):
        answers = {_ANSWERS[seen.met], measured.truth}
        if measured.truth is Truth.FALSE:
            met.append(Truth.FALSE)
            reasons.append(measured.evidence)
            continue
        # A measured "yes" rests on the locator's boxes, so the model's "no" can still doubt it.
        decided = answers - {Truth.UNKNOWN}
        met.append(decided.pop() if len(decided) == 1 else Truth.UNKNOWN)
        confirmed = f" Measured: {measured.evidence}" if measured.truth is Truth.TRUE else ""
        reasons.append(seen.evidence + confirmed)
    unmet = [
        f"{quoted(requirement.text)} is not shown to hold: {reason}"
        for requirement, truth, reason in zip(requirements, met, reasons, strict=True)
        if truth is not Truth.TRUE
    ]
    if not unmet and not judgment.task_done and all(r.met == "yes" for r in judgment.requirements):
        unmet = ["every requirement holds, but the task asks for more"]
    truths = {each.truth for each in measurements}
    basis = "measured" if Truth.FALSE in truths else "both" if truths == {Truth.TRUE} else "model"
    return Verdict(ids, not unmet, " ".join(unmet or reasons), basis, met=tuple(met))
