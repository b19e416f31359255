"""Perception on the simulated world, without ROS: an arm that goes to the anchors it is given."""

import asyncio
import random

import numpy as np
from support.world import RIG, joints_for, move, wait

from motormind_ros.arm.xarm.linkage import DRIVE_CLOSED_RAD, drive_for, opening_of
from motormind_ros.core.motion import ArmState, Kind
from motormind_ros.core.plan import Relation, Requirement, Subgoal
from motormind_ros.core.settings import load_settings
from motormind_ros.core.values import Ids, Truth
from motormind_ros.perception.camera.frame_set import FrameSet
from motormind_ros.perception.localization.boxes import EVERYTHING, Detection
from motormind_ros.perception.service import PerceptionService
from motormind_ros.roles.executor.actions import Gripper, MoveTo
from motormind_ros.roles.executor.intercept import duration_s, intercept
from motormind_ros.roles.executor.motion_builder import resolve
from motormind_ros.sim.cameras import Cameras
from motormind_ros.sim.scene import load_scene
from motormind_ros.sim.stand_in.locator import noisy_box
from motormind_ros.sim.tasks.truth import relations
from motormind_ros.sim.world import World
from motormind_ros.skills.registry import skill_of

FAST = {"motion.speed_m_s": 0.15, "motion.turn_speed_rad_s": 0.8}
# These tests hold perception to its error bars, which rest on the errors that the rig states.
AS_STATED = {"sim.calibration_error_spread": 0}


def rig_with(cameras=("scene", "side", "wrist"), depth=True):
    chosen = {name: RIG.cameras[name].model_copy(update={"depth": depth}) for name in cameras}
    return RIG.model_copy(update={"cameras": chosen})


class Table:
    """A world, a perception service, and a source of boxes with the noisy stand-in's edges."""

    def __init__(self, scene="tabletop", seed=0, rig=RIG, latency_s=0.0, **settings):
        self.settings = load_settings(FAST | AS_STATED | settings)
        self.rig, self.latency_s = rig, latency_s
        self.world = World(load_scene(scene), rig, seed)
        self.cameras = Cameras(self.world, rig, self.settings.sim)
        self.service = PerceptionService(
            rig,
            self.settings.perception,
            self,
            rig.arm.model.skeleton,
            self.hear,
            self.frames_after,
            skill_of,
        )
        self.chance, self.listing_chance = random.Random(seed), random.Random(-1 - seed)
        self.mistakes = {}  # (camera, phrase): the name of what is boxed instead, or None
        self.queries, self.told, self.looks = [], [], []
        self.force_n, self.closed = 0.0, False

    def hear(self, ids, kind, text):
        self.told.append(text)

    def meant(self, camera, phrase, then, boxes):
        name = self.mistakes.get((camera, phrase), phrase)
        return self.world.scene.fitting(name) if name else []

    async def find(self, query):
        self.queries.append(query)
        camera, asked_s = query.view.camera, query.view.arrival_s
        then = next(world for time_s, world in self.looks[::-1] if time_s == asked_s)
        then = self.world.at(then)
        boxes, found = self.cameras.true_boxes(camera, then), {}
        listed = tuple(boxes.values())
        for wanted in query.wanted:
            if wanted.phrase == EVERYTHING:  # a model chooses among the boxes that it lists
                chosen = {e.label: e.box for one in found.values() for e in (one, *one.others)}
                each = [
                    Detection(name, chosen.get(name) or noisy_box(box, self.listing_chance))
                    for name, box in boxes.items()
                ]
            else:
                names = [n for n in self.meant(camera, wanted.phrase, then, boxes) if n in boxes]
                each = [Detection(name, noisy_box(boxes[name], self.chance)) for name in names]
            if each:
                found[wanted.phrase] = Detection(
                    each[0].label, each[0].box, tuple(each[1:]), listed
                )
        await asyncio.sleep(0)  # so that a look that was asked for meanwhile comes first
        wait(self.world, asked_s + self.latency_s - self.world.time)
        return found

    def arm(self):
        world = self.world
        held = self.closed and any(each.held for each in world.objects().values())
        arm = ArmState(
            stamp_s=world.time,
            pose=world.tcp(),
            joints_rad=tuple(world.joints()),
            opening_m=opening_of(world.drive()),
            hold=Truth.TRUE if held else Truth.FALSE,
        )
        self.service.on_arm_state(arm)
        return arm

    def capture(self):
        frames, arm = {name: self.cameras.capture(name) for name in self.rig.cameras}, self.arm()
        self.looks.append((self.world.time, self.world.snapshot()))
        return FrameSet.of("look", frames, arm, arm, self.rig, self.settings.perception)

    async def frames_after(self, time_s):
        wait(self.world, time_s - self.world.time)
        return self.capture()

    def locate(self, skill, target, receiver="", relation=Relation.OTHER, afresh=False, **gaps):
        name = f"{skill} {target}"
        subgoal = Subgoal(name, skill, "", "", target, receiver, relation, **gaps)
        ids, frame_set = Ids("mission", subgoal.id, subgoal.id), self.capture()
        self.survey = asyncio.run(self.service.locate(ids, frame_set, subgoal, afresh))
        self.skill, self.seen = skill_of(subgoal), frame_set.arm
        return self.survey

    def measure(self, subject, relation, reference="", **more):
        wanted = [Requirement("", relation, subject, reference, **more)]
        wait(self.world, 0.2)
        return asyncio.run(self.service.measure(Ids("mission"), self.capture(), wanted))[0]

    def inspect(self, *requirements):
        """Each requirement is a subject, a relation, a reference and perhaps a count."""
        wanted = [Requirement("", each[1], each[0], *each[2:]) for each in requirements]
        wait(self.world, 0.2)
        return asyncio.run(self.service.inspect(Ids("mission"), self.capture(), wanted))

    def jaws(self, opening_m):
        self.closed = opening_m == 0
        goal = DRIVE_CLOSED_RAD if self.closed else drive_for(opening_m)
        for drive in np.linspace(self.world.drive(), goal, round(0.5 / self.world.timestep)):
            self.world.command_drive(drive)
            self.world.step()
        wait(self.world, 0.2)

    def go(self, name, command=""):
        """As the executor does on the latest survey, once the model has taken its time."""
        anchor_of(self.survey, name)
        wanted = [MoveTo(action="move_to", anchor=name, forward_mm=0, left_mm=0, up_mm=0)]
        wanted += [Gripper(action="gripper", command=command)] if command else []
        wait(self.world, self.latency_s)
        settings = self.settings
        resolved = intercept(
            lambda survey: resolve(wanted, self.skill, self.seen, survey, self.rig, settings),
            self.survey,
            self.skill,
            self.seen,
            self.world.time - self.seen.stamp_s,
            self.rig,
            settings,
        )
        for step in resolved.primitives:
            end_s = self.world.time + duration_s([step], settings.motion)
            if step.kind is Kind.GRIPPER:
                self.jaws(step.opening_m)
            else:
                goal = self.world.tcp().moved(step.translation_m, step.rotation_rad)
                speed = max(np.linalg.norm(step.translation_m), 1e-6) / (end_s - self.world.time)
                self.force_n = max(self.force_n, move(self.world, goal, speed))
            wait(self.world, end_s - self.world.time)
            self.arm()

    def _approach(self, hover, *step, afresh=False, **gaps):
        self.locate(*step, afresh=afresh, **gaps)
        for _ in range(4):
            if self.survey.settled:
                return
            self.go(hover)
            self.locate(*step, **gaps)
        raise AssertionError("the aim never settled")

    def pick(self, target, receiver="", afresh=False, **later):
        self._approach("above_target", "pick", target, receiver, afresh=afresh, **later)
        self.go("grasp", "close")
        self.locate("pick", target)
        self.go("lift")

    def place(self, target, relation, receiver, **gaps):
        step = ("place", target, receiver, relation)
        self._approach("above_place", *step, **gaps)
        self.go("place", "open")
        self.locate(*step)
        self.go("retreat")
        self.locate(*step)

    def hover_at(self, pose):
        self.world.teleport(joints_for(pose, self.world.joints()))

    def holds(self, subject, relation, reference=""):
        return (relation, subject, reference) in relations(self.world.objects())


def anchor_of(survey, name):
    found = [anchor for anchor in survey.anchors if anchor.name == name]
    assert found, f"no {name}: {survey.missing} {survey.remarks}"
    return found[0]
