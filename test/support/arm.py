"""The controller on an ideal arm of another make, in virtual time: no ROS and no sleeping."""

import asyncio
import contextlib
import functools
import math
import selectors
from pathlib import Path

import numpy as np

from motormind_ros.arm.controller import Controller
from motormind_ros.arm.interface import ArmFault, Reading
from motormind_ros.core.envelope.chain import Chain
from motormind_ros.core.envelope.margins import straight
from motormind_ros.core.geometry import length, vector
from motormind_ros.core.motion import Batch, Kind, Primitive
from motormind_ros.core.rig import Rig, load_rig
from motormind_ros.core.settings import load_settings
from motormind_ros.core.values import Ids

SIM_RIG = Path(__file__).parents[2] / "config" / "rig.sim.yaml"
TICK_S = 0.01
CLOSE = Primitive(Kind.GRIPPER)
OPEN = Primitive(Kind.GRIPPER, opening_m=0.088)
HOME = Primitive(Kind.HOME)


@functools.cache
def _sim_rig():
    return load_rig(SIM_RIG)


def make_rig(**sections):
    """The simulated rig with changes. At home the TCP is at (322.58, 0, 348.63) mm, facing down."""
    values = _sim_rig().model_dump()
    values["arm"]["home_joints_deg"] = (0, -30, -60, 0, 90, 0)
    values["workspace"] |= {"min_m": (0.1, -0.45, -0.01), "max_m": (0.75, 0.45, 0.6)}
    for name, changes in sections.items():
        values[name] |= changes
    return Rig.model_validate(values)


def move(x=0.0, y=0.0, z=0.0, turn=(0, 0, 0), **more):
    """In mm and degrees."""
    return Primitive(Kind.MOVE, vector(x, y, z) / 1000, np.radians(turn), **more)


def wait(seconds):
    return Primitive(Kind.WAIT, duration_s=seconds)


class _VirtualLoop(asyncio.SelectorEventLoop):
    def __init__(self):
        loop = self
        self.virtual_s = 0.0

        class Skipping(selectors.DefaultSelector):
            def select(self, timeout=None):
                assert timeout is not None and loop.virtual_s < 3600, "the test would hang"
                loop.virtual_s += timeout
                return []

        super().__init__(Skipping())

    def time(self):
        return self.virtual_s

    def run_in_executor(self, executor, work, *args):
        """A thread's work takes no virtual time."""

        async def at_once():
            return work(*args)

        return self.create_task(at_once())


def in_virtual_time(test):
    @functools.wraps(test)
    def run(*args, **kwargs):
        with contextlib.closing(_VirtualLoop()) as loop:
            loop.run_until_complete(test(*args, **kwargs))

    return run


class LoopClock:
    sleep = staticmethod(asyncio.sleep)

    def now(self):
        return asyncio.get_running_loop().time()


class IdealArm:
    """Tests set its public attributes. It records every command, and refuses none."""

    def __init__(self, rig):
        self.kinematics = Chain(rig)
        self.joints = self.kinematics.home_rad
        self.pose = self.kinematics.tcp(self.joints)
        self.opening_m = 0.0889
        self.senses_contact = self.moving = self.ignores_halts = self.jaws_stuck = False
        self.motion_s = 0.0
        self.object_m = 0.0
        self.contact_z_m = -math.inf
        self.silence = self.error = ""
        self.commands = []
        self.measured = lambda: None
        self._gripping = False

    def reading(self):
        return Reading(self.pose, self.joints, self.opening_m)

    def doubt(self):
        return self.silence

    def fault(self):
        return self.error

    async def watch(self, measured):
        self.measured = measured

    async def enable(self, clear_faults):
        self.commands.append("enable")
        await asyncio.sleep(0.2)
        if self.error and not clear_faults:
            raise ArmFault(self.error)
        self.error = ""

    async def move(self, target, speed, until_contact):
        self.commands.append("move")
        self.speed, self.moving, start = speed, True, self.pose
        shift, turn = start.offset_to(target)
        seconds = max(length(shift) / speed.linear_m_s, length(turn) / speed.angular_rad_s)
        try:
            for share in np.linspace(0, 1, math.ceil(seconds / TICK_S) + 1)[1:]:
                await asyncio.sleep(TICK_S)
                self.pose = start.moved(shift * share, turn * share)
                self.measured()
                if until_contact and self.pose.position[2] <= self.contact_z_m:
                    return False
            return True
        finally:
            self.moving = False
            way = straight(start, *start.offset_to(self.pose), 0.2)
            self.joints = self.kinematics.follow(self.joints, way)

    async def home(self, speed):
        self.commands.append("home")
        await asyncio.sleep(1)
        self.joints = self.kinematics.home_rad
        self.pose = self.kinematics.tcp(self.joints)

    async def grip(self, opening_m):
        self.commands.append("grip")
        self._gripping = True
        await asyncio.sleep(1)
        self._gripping = False
        if not self.jaws_stuck:
            self.opening_m = max(opening_m, self.object_m, 0.0016)

    def halt(self):
        self.commands.append("halt")

    async def standstill(self):
        await asyncio.sleep(0.1)
        while self._gripping:
            await asyncio.sleep(TICK_S)
        if self.ignores_halts:
            raise ArmFault("the arm was not seen to stop")

    async def resume(self):
        await asyncio.sleep(TICK_S)


class Bench:
    """A controller, and the ways in which a test talks to it."""

    def __init__(self, arm, rig, overrides, clock):
        defaults = {"safety.heartbeats": "none", "motion.speed_m_s": 0.1}
        self.settings = load_settings(defaults | overrides)
        self.arm = arm(self.settings)
        self.events = []
        self.controller = Controller(
            self.arm, rig, self.settings, clock, lambda _, *event: self.events.append(event)
        )

    @property
    def state(self):
        return self.controller.state()

    def batch(self, *steps, attempt="", payload=None):
        now = self.state
        return Batch(Ids(attempt=attempt), now.epoch, "", now.pose, steps, payload)

    def send(self, batch):
        return asyncio.ensure_future(self.controller.execute(batch, lambda _: None))

    def run(self, *steps, **options):
        return self.send(self.batch(*steps, **options))

    @contextlib.asynccontextmanager
    async def watching(self, armed):
        watch = asyncio.ensure_future(self.controller.watch())
        try:
            if armed:
                await self.controller.arm()
            yield self
            assert not watch.done()
        finally:
            watch.cancel()
            await asyncio.wait([watch])
            await self.controller.unconfirmed()


def ideal(overrides=None, rig=None, armed=True):
    rig = rig or make_rig()
    return Bench(lambda _: IdealArm(rig), rig, overrides or {}, LoopClock()).watching(armed)
