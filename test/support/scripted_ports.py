"""A scripted perception and controller, for driving an attempt."""

from dataclasses import replace

from support.logic import (
    IDS,
    PICK,
    RIG,
    ManualClock,
    ScriptedMemory,
    arm_at,
    down_at,
    observation,
    silent,
)

from motormind_ros.core.geometry import vector
from motormind_ros.core.memory import Brief, Recollection
from motormind_ros.core.motion import BatchResult, BatchStatus, Kind
from motormind_ros.core.observations import Anchor, Fix, Survey
from motormind_ros.core.settings import load_settings
from motormind_ros.core.values import Truth
from motormind_ros.roles.executor.ahead import Ahead
from motormind_ros.roles.executor.attempt import Attempt

CUBE = Fix("cube", vector(0.4, 0.1, 0.02), vector(0.04, 0.04, 0.04), 0, 0.006, 0.003, "depth", ())
ANCHORS = (
    Anchor("above_target", "Hover.", down_at(0.4, 0.1, 0.12)),
    Anchor("grasp", "Grasp.", down_at(0.4, 0.1, 0.015), True, 0.06),
)


def to(anchor):
    return {"action": "move_to", "anchor": anchor, "forward_mm": 0, "left_mm": 0, "up_mm": 0}


def propose(*actions, done=False):
    return {
        "assessment": "going",
        "done": done,
        "actions": list(actions) or None,
        "expected": "it moves",
        "confidence": 1,
    }


class AttemptPorts:
    def __init__(self, catches=(), statuses=(), **survey):
        self.arm = arm_at()
        self.batches, self.afresh = [], []
        self._catches, self._statuses, self._survey = list(catches), list(statuses), survey

    async def observe(self, ids):
        return observation(self.arm, f"o{len(self.batches)}")

    async def locate(self, ids, observation_id, subgoal, afresh):
        self.afresh.append(afresh)
        held = self.arm.hold is Truth.TRUE
        anchors = (Anchor("lift", "Lift.", down_at(0.4, 0.1, 0.15)),) if held else ANCHORS
        survey = Survey(ids, observation_id, CUBE, anchors=anchors, transit_z_m=0.15)
        return replace(survey, **self._survey)

    async def execute(self, batch):
        self.batches.append(batch)
        status = self._statuses.pop(0) if self._statuses else BatchStatus.COMPLETED
        done = batch.primitives if status is BatchStatus.COMPLETED else ()
        for step in done:
            self.arm = replace(self.arm, pose=self.arm.pose.moved(step.translation_m))
            if step.kind is Kind.GRIPPER:
                caught = step.opening_m == 0 and self._catches.pop(0)
                hold = Truth.TRUE if caught else Truth.FALSE
                self.arm = replace(
                    self.arm, hold=hold, opening_m=0.04 if caught else step.opening_m
                )
        reason = "" if done else "the controller's words"
        return BatchResult(batch.ids, status, reason, batch.primitives, done, done, self.arm)


def attempt(ports, asker, subgoal=PICK, memory=None, brief=None, ahead=None, **settings):
    return Attempt(
        IDS,
        "do it",
        subgoal,
        "",
        brief=brief or Brief(),
        ports=ports,
        memory=memory or ScriptedMemory(Recollection(summary="a note")),
        asker=asker,
        ahead=ahead or Ahead(),
        clock=ManualClock(),
        tell=silent,
        rig=RIG,
        settings=load_settings({"executor.ask_ahead": ahead is not None, **settings}),
    )
