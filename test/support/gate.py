"""The change gate beside a surveyor on the simulated world, with late frames and no ROS."""

import time
from collections import deque
from dataclasses import replace

from support.perception import Table, anchor_of
from support.world import wait

from motormind_ros.arm.kinematics import link_poses
from motormind_ros.core.geometry import length
from motormind_ros.core.motion import Batch, Kind, Primitive
from motormind_ros.core.plan import MissionState, Phase, Relation, Subgoal
from motormind_ros.core.scene import ChangeKind, Mount
from motormind_ros.core.values import Ids, Truth
from motormind_ros.episodes.exposures import exposed
from motormind_ros.perception.gate import Gate

STATE_PERIOD_S = 0.05
SPEED_M_S = 0.24  # the peak of `support.world.move`


class Stopped(Exception):
    pass


class Watched(Table):
    """A change that stops an attempt raises `Stopped`. `when` schedules a disturbance."""

    def __init__(self, *args, frame_period_s=0.4, delay_s=0.15, stamped=True, **settings):
        super().__init__(*args, **{"motion.speed_m_s": SPEED_M_S, **settings})
        self.changes, self.costs_s = [], []
        self.gate = Gate(self.rig, self.settings, self.surveyor, link_poses, self._hear)
        self._timing = frame_period_s, delay_s, stamped
        self._state_due_s = self._frames_due_s = 0.0
        self._coming, self._cues, self._ids = deque(), [], Ids()
        self._gripping = self._batched = False
        step = self.world.step
        self.world.step = lambda: (step(), self._tick())

    @property
    def kinds(self):
        return [change.kind.value for change in self.changes]

    def when(self, condition, disturb):
        self._cues.append((condition, disturb))

    def _hear(self, change):
        self.changes.append(change)
        self.surveyor.doubt(change.subject)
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
            self.gate.see(self._coming.popleft())
            self.costs_s.append(time.process_time() - began_s)

    def arm(self):
        arm = replace(super().arm(), stamp_s=self.world.time)
        self.gate.feel(replace(arm, hold=Truth.UNKNOWN) if self._gripping else arm)
        return arm

    def look(self):
        look = super().look()
        frames = {name: exposed("", frame)[0] for name, frame in look.frames.items()}
        self._look = replace(look, frames=frames)  # through JPEG, as in the node
        return self._look

    def locate(self, skill, target, receiver="", relation=Relation.OTHER, afresh=False):
        name = f"{skill.value} {target}"
        if name != self._ids.subgoal or self.gate_has_stopped():
            self._ids = Ids("mission", name, f"{name} {self.world.time}")
            subgoal = Subgoal(name, skill, "", "", target, receiver, relation)
            self.gate.on_mission(MissionState(self._ids, Phase.ATTEMPTING, "", subgoal))
        self._coming.clear()  # a look waits for frames that are newer than these
        survey = super().locate(skill, target, receiver, relation, afresh)
        self.gate.surveyed(self._ids, self._look)
        return survey

    def gate_has_stopped(self):
        mine = (change for change in self.changes if change.ids == self._ids)
        return any(change.kind is not ChangeKind.ELSEWHERE for change in mine)

    def _run(self, primitives, perform):
        if self._batched:
            return perform()
        self._batched = True
        try:
            self.gate.on_batch(Batch(self._ids, "", "", self.world.tcp(), tuple(primitives)))
            return perform()
        finally:
            self._batched = False
            self.gate.on_result(None)

    def _moves(self, *poses):
        starts = (self.world.tcp(), *poses)
        return [Primitive(Kind.MOVE, *a.offset_to(b)) for a, b in zip(starts, poses, strict=False)]

    def go(self, survey, name):
        tcp, goal = self.world.tcp(), anchor_of(survey, name).pose
        z = max(tcp.position[2], goal.position[2])
        if length((goal.position - tcp.position)[:2]) > 0.03:
            z = max(z, survey.transit_z_m)
        over = [pose.moved([0, 0, z - pose.position[2]]) for pose in (tcp, goal)]
        return self._run(self._moves(*over, goal), lambda: Table.go(self, survey, name))

    def _move(self, pose):
        self._run(self._moves(pose), lambda: Table._move(self, pose))

    def jaws(self, opening_m):
        self._gripping = True
        try:
            step = Primitive(Kind.GRIPPER, opening_m=opening_m)
            self._run([step], lambda: Table.jaws(self, opening_m))
        finally:
            self._gripping = False
        self.arm()

    def rest(self, seconds):
        wait(self.world, seconds)
