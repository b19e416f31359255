"""Perception on the simulated world, without ROS: an arm that follows the anchors it is given."""

import asyncio
import random

import numpy as np
from support.world import RIG, move, wait

from motormind_ros.arm.kinematics import DRIVE_CLOSED_RAD, drive_for, link_poses, opening_of
from motormind_ros.core.geometry import length
from motormind_ros.core.motion import ArmState
from motormind_ros.core.plan import Relation, Requirement, Skill, Subgoal
from motormind_ros.core.settings import load_settings
from motormind_ros.core.values import Ids, Truth
from motormind_ros.perception.boxes import Detection
from motormind_ros.perception.look import Look
from motormind_ros.perception.surveyor import Surveyor
from motormind_ros.sim.cameras import Cameras
from motormind_ros.sim.scene import load_scene
from motormind_ros.sim.stand_in.locator import shaken
from motormind_ros.sim.truth import relations
from motormind_ros.sim.world import World


def rig_with(cameras=("scene", "side", "wrist"), depth=True):
    chosen = {name: RIG.cameras[name].model_copy(update={"depth": depth}) for name in cameras}
    return RIG.model_copy(update={"cameras": chosen})


class Table:
    """A world, a surveyor, and a source of boxes in which phrases are the objects' names."""

    def __init__(self, scene="tabletop", seed=0, rig=RIG, noisy=True, **settings):
        self.settings, self.rig = load_settings(settings), rig
        self.world = World(load_scene(scene), rig, seed)
        self.cameras = Cameras(self.world, rig, self.settings.sim)
        self.surveyor = Surveyor(
            rig,
            self.settings.perception,
            self,
            link_poses,
            lambda *said: self.told.append(said[2]),
            self.look_after,
        )
        self.chance = random.Random(seed) if noisy else None
        self.mistakes = {}  # (camera, phrase): the name of what is boxed instead, or None
        self.queries, self.told, self.surveys = [], [], []
        self.force_n, self.closed = 0.0, False

    async def find(self, query):
        self.queries.append(query)
        boxes, found = self.cameras.true_boxes(query.view.camera), {}
        for wanted in query.wanted:
            name = self.mistakes.get((query.view.camera, wanted.phrase), wanted.phrase)
            if name in boxes:
                box = shaken(boxes[name], self.chance) if self.chance else boxes[name]
                found[wanted.phrase] = Detection(name, box)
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
        self.surveyor.feel(arm)
        return arm

    def look(self):
        frames, arm = {name: self.cameras.capture(name) for name in self.rig.cameras}, self.arm()
        return Look.of("look", frames, arm, arm, self.rig, self.settings.perception)

    async def look_after(self, time_s):
        wait(self.world, time_s - self.world.time)
        return self.look()

    def locate(self, skill, target, receiver="", relation=Relation.OTHER, afresh=False):
        subgoal = Subgoal(f"{skill.value} {target}", skill, "", "", target, receiver, relation)
        ids = Ids("mission", subgoal.id, subgoal.id)
        self.surveys.append(asyncio.run(self.surveyor.locate(ids, self.look(), subgoal, afresh)))
        return self.surveys[-1]

    def measure(self, subject, relation, reference=""):
        wanted = [Requirement("", relation, subject, reference)]
        return asyncio.run(self.surveyor.measure(Ids("mission"), self.look(), wanted))[0]

    def jaws(self, opening_m):
        self.closed = opening_m == 0
        goal = DRIVE_CLOSED_RAD if self.closed else drive_for(opening_m)
        for drive in np.linspace(self.world.drive(), goal, 150):
            self.world.command_drive(drive)
            self.world.step()
        wait(self.world, 0.2)
        self.arm()

    def go(self, survey, name):
        """As the executor does: up to the transit height, across while turning, then down."""
        anchor = anchor_of(survey, name)
        tcp, goal = self.world.tcp(), anchor.pose
        z = max(tcp.position[2], goal.position[2])
        if length((goal.position - tcp.position)[:2]) > 0.03:
            z = max(z, survey.transit_z_m)
        for pose in (tcp, goal):
            self._move(pose.moved([0, 0, z - pose.position[2]]))
        self._move(goal)
        return anchor

    def _move(self, pose):
        if length(np.concatenate(self.world.tcp().offset_to(pose))) > 1e-4:
            self.force_n = max(self.force_n, move(self.world, pose))
            wait(self.world, 0.05)
            self.arm()

    def _hover(self, name, *step):
        survey = self.locate(*step)
        for _ in range(3):
            self.go(survey, name)
            if survey.settled:
                break
            survey = self.locate(*step)
        assert survey.settled
        return survey

    def pick(self, target):
        survey = self._hover("above_target", Skill.PICK, target)
        self.jaws(anchor_of(survey, "grasp").opening_m)
        self.go(survey, "grasp")
        self.jaws(0)
        self.go(self.locate(Skill.PICK, target), "lift")

    def place(self, target, relation, receiver):
        step = (Skill.PLACE, target, receiver, relation)
        self.jaws(self.go(self._hover("above_place", *step), "place").opening_m)
        self.go(self.locate(*step), "retreat")
        wait(self.world, 2.0)

    def push(self, target, relation, receiver):
        survey = self.locate(Skill.PUSH, target, receiver, relation)
        self.go(survey, "above_push")
        self.jaws(0)
        self.go(survey, "push_start")
        self._move(anchor_of(survey, "push_end").pose)
        self._move(self.world.tcp().moved([0, 0, 0.12]))

    def holds(self, subject, relation, reference):
        return (relation, subject, reference) in relations(self.world.objects())


def anchor_of(survey, name):
    found = [anchor for anchor in survey.anchors if anchor.name == name]
    assert found, f"no {name}: {survey.missing} {survey.remarks}"
    return found[0]
