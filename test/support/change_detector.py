"""The change detector beside a perception service on the simulated world, with late frames and no
ROS."""

import time
from collections import deque
from dataclasses import replace
from unittest.mock import patch

from support.perception import Table
from support.world import wait

from motormind_ros.core.motion import Batch
from motormind_ros.core.observations import ChangeKind, Mount
from motormind_ros.core.plan import MissionState, Phase, Relation, Subgoal
from motormind_ros.core.values import Ids, Truth
from motormind_ros.episodes.rosbag.stored_frames import encode_frame
from motormind_ros.perception.change.detector import ChangeDetector
from motormind_ros.roles.executor.intercept import intercept

STATE_PERIOD_S = 0.05


class Stopped(Exception):
    pass


class Watched(Table):
    """A change that stops an attempt raises `Stopped`. `when` schedules a disturbance."""

    def __init__(self, *args, frame_period_s=0.4, delay_s=0.15, stamped=True, **settings):
        super().__init__(*args, **settings)
        self.changes, self.costs_s = [], []
        self.detector = ChangeDetector(
            self.rig, self.settings, self.service, self.rig.arm.model.skeleton, self._hear
        )
        self._timing = frame_period_s, delay_s, stamped
        self._state_due_s = self._frames_due_s = 0.0
        self._coming, self._cues, self._ids = deque(), [], Ids()
        self._gripping, self._looks = False, []
        step = self.world.step
        self.world.step = lambda: (step(), self._tick())

    @property
    def kinds(self):
        return [change.kind.value for change in self.changes]

    def when(self, condition, disturb):
        self._cues.append((condition, disturb))

    def _hear(self, change):
        self.changes.append(change)
        self.service.on_change(change)
        if change.kind is not ChangeKind.ELSEWHERE:
            raise Stopped(change)

    def _tick(self):
        now, (period_s, delay_s, stamped) = self.world.time, self._timing
        if now < self._state_due_s:
            return
        self._state_due_s = now + STATE_PERIOD_S
        self.arm()
        for cue in [cue for cue in self._cues if cue[0]()]:
            self._cues.remove(cue)
            cue[1]()
        if now >= self._frames_due_s:
            self._frames_due_s = now + period_s
            for frame in map(self.cameras.capture, self.rig.mounted(Mount.FIXED)):
                self._coming.append(replace(frame, arrival_s=now + delay_s, stamp_s=now * stamped))
        while self._coming and self._coming[0].arrival_s <= now:
            began_s = time.process_time()
            self.detector.on_frame(self._coming.popleft())
            self.costs_s.append(time.process_time() - began_s)

    def arm(self):
        arm = replace(super().arm(), stamp_s=self.world.time)
        self.detector.on_arm_state(replace(arm, hold=Truth.UNKNOWN) if self._gripping else arm)
        return arm

    def capture(self):
        frame_set = super().capture()
        frames = {name: encode_frame("", frame)[0] for name, frame in frame_set.frames.items()}
        self._looks.append(replace(frame_set, frames=frames))  # through JPEG, as in the node
        return self._looks[-1]

    def locate(self, skill, target, receiver="", relation=Relation.OTHER, afresh=False):
        name = f"{skill} {target}"
        mine = {change.kind for change in self.changes if change.ids == self._ids}
        if name != self._ids.subgoal or mine - {ChangeKind.ELSEWHERE}:
            self._ids = Ids("mission", name, f"{name} {self.world.time}")
            subgoal = Subgoal(name, skill, "", "", target, receiver, relation)
            self.detector.on_mission(MissionState(self._ids, Phase.ATTEMPTING, "", subgoal))
        self._coming.clear()  # a look waits for frames that are newer than these
        self._looks.clear()
        survey = super().locate(skill, target, receiver, relation, afresh)
        self.detector.on_survey(self._ids, self._looks[0])
        return survey

    def send(self, *primitives, scene=None):
        self.detector.on_batch(Batch(self._ids, "", "", self.world.tcp(), primitives, None, scene))

    def go(self, name, command=""):
        def announced(*args):
            resolved = intercept(*args)
            self.send(*resolved.primitives, scene=resolved.scene or self.survey.scene)
            return resolved

        try:
            with patch("support.perception.intercept", announced):
                super().go(name, command)
        finally:
            self.detector.on_result(None)

    def jaws(self, opening_m):
        self._gripping = True
        try:
            super().jaws(opening_m)
        finally:
            self._gripping = False

    def rest(self, seconds):
        wait(self.world, seconds)
