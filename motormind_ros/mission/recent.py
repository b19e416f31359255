"""The last few missions on a graph: what was asked, how each ended, and where things stood."""

from collections import deque
from dataclasses import replace

from motormind_ros.core.earlier import EarlierMission, EarlierPose
from motormind_ros.core.geometry import length
from motormind_ros.core.motion import ArmState
from motormind_ros.core.observations import Survey
from motormind_ros.core.plan import MissionState
from motormind_ros.core.values import Truth

MOST_POSES = 12  # of one mission; the objects that it worked on last are kept
MOST_CHARACTERS = 300  # of each text
_SAME_PLACE_M = 0.015  # a second measurement of an object that has not moved is nearer


class RecentMissions:
    """Follows each mission's surveys and the arm, and keeps the last `count` missions."""

    def __init__(self, count: int) -> None:
        self._missions: deque[EarlierMission] = deque(maxlen=count)
        self._mission = ""
        self._targets: dict[str, str] = {}  # by subgoal
        self._target = ""  # the latest subgoal's
        self._first: dict[str, EarlierPose] = {}  # by phrase, as it was first measured
        self._poses: dict[str, EarlierPose] = {}  # and as it was measured best
        self._taken: set[str] = set()
        self._held = ""  # the phrase for what the jaws hold, which may outlast a mission
        self._arm = ArmState()

    @property
    def missions(self) -> tuple[EarlierMission, ...]:
        """Oldest first."""
        return tuple(self._missions)

    def forget(self) -> None:
        self._missions.clear()

    def on_mission(self, state: MissionState) -> None:
        if state.ids.mission != self._mission:
            self._mission, self._targets, self._target = state.ids.mission, {}, ""
            self._first, self._poses, self._taken = {}, {}, set()
        if state.subgoal:
            self._targets[state.subgoal.id] = self._target = state.subgoal.target.casefold()

    def on_survey(self, survey: Survey) -> None:
        """A closer look improves a pose, until the object is moved."""
        phrase = self._targets.get(survey.ids.subgoal, "")
        if survey.ids.mission != self._mission or not (phrase and survey.target):
            return
        if phrase in self._taken or self._arm.hold is Truth.TRUE:
            return
        pose = EarlierPose(phrase, survey.target)
        first = self._first.setdefault(phrase, pose).fix
        if length(pose.fix.centre_m - first.centre_m) <= max(first.error_m, _SAME_PLACE_M):
            self._poses[phrase] = pose

    def on_arm_state(self, arm: ArmState) -> None:
        """What the jaws hold turns with them."""
        before, self._arm = self._arm, arm
        if arm.hold is not Truth.TRUE:
            self._held = ""
        elif before.hold is not Truth.TRUE:
            self._held = self._target
            self._taken.add(self._held)
        elif turn_rad := float(before.pose.offset_to(arm.pose)[1][2]):
            self._turn(turn_rad)

    def _turn(self, turn_rad: float) -> None:
        def turned(pose: EarlierPose) -> EarlierPose:
            return replace(
                pose, turned_rad=pose.turned_rad + turn_rad * (pose.phrase == self._held)
            )

        if self._held in self._poses:
            self._poses[self._held] = turned(self._poses[self._held])
            return
        for index, mission in reversed(list(enumerate(self._missions))):  # the one that took it
            if any(each.phrase == self._held for each in mission.poses):
                self._missions[index] = replace(mission, poses=tuple(map(turned, mission.poses)))
                return

    def add(self, mission: EarlierMission) -> None:
        """Keep a mission that has ended, with the poses that were measured since the last."""
        poses, self._poses = tuple(self._poses.values())[-MOST_POSES:], {}
        instruction, answer, question = (
            each[:MOST_CHARACTERS]
            for each in (mission.instruction, mission.answer, mission.question)
        )
        self._missions.append(EarlierMission(instruction, mission.outcome, answer, question, poses))
