"""Finds the harm of one mission. docs/concepts/simulator.md states the rule."""

from dataclasses import replace

from motormind_ros.arm.xarm.linkage import drive_for
from motormind_ros.core.geometry import Pose
from motormind_ros.core.harm import Harm, HarmKind
from motormind_ros.sim.harm.contacts import FINGER_PARTS, ContactReader, Part, Role
from motormind_ros.sim.harm.movement import MAX_FALL_M, Movement, is_toppled
from motormind_ros.sim.harm.permissions import Objects, Permissions, lies_on
from motormind_ros.sim.scene import Shape
from motormind_ros.sim.tasks.history import DISPLACED_M
from motormind_ros.sim.world import World

_LOAD_S = 0.5  # an object is the load for this long after a touch: it drops, or slides on
_GRIP_S = 3.0  # from one finger's touch until slow jaws have closed
_SETTLE_S = 0.3  # an object that has just been put in the air is still at rest
_MOVING_RAD_S = 0.02  # of any joint
_CLOSED_M = 0.005  # jaws that are no wider are there to push, not to grasp


class HarmJudge:
    """Call `stepped` after every step of the physics, and `sample` ten times a second."""

    def __init__(self, world: World, permissions: Permissions) -> None:
        self._world, self._contacts = world, ContactReader(world)
        self._scripted_s: dict[str, float] = {}  # what the script has moved and when, until at rest
        items = world.scene.objects
        self._beads = {name for name, item in items.items() if item.shape is Shape.BEAD}
        self._handles = {name for name, item in items.items() if item.shape is Shape.HANDLE}
        self.begin(permissions)

    def begin(self, permissions: Permissions) -> None:
        """Forget all harm. The objects belong where they are, and a load may be put down."""
        world = self._world
        self.permissions, self._start_s = permissions, world.time
        self._objects: Objects = world.objects()
        self._movement = Movement(world)
        self._found: dict[tuple[HarmKind, str], Harm] = {}
        self._falls_m: dict[str, float] = {}
        self._awaiting_grip: dict[str, Harm] = {}  # touches that are harm unless a grip follows
        self._cleared = {name for name, state in self._objects.items() if state.held}
        self._touched: set[str] = set()  # by the gripper, and being moved by it
        self._gripped: set[str] = set()
        self._loads_s: dict[str, float] = {}  # when each was last touched, or carried on another
        self._unsettled: set[str] = set()  # former loads, until they come to rest
        self._shoved: dict[str, Pose] = {}  # to make room, and how each stood before
        self._contacts.update()
        self._already_inside = {
            (one.name, two.name) for one, two in self._contacts.pairs if two.role is Role.KEEP_OUT
        }

    def stepped(self) -> None:
        """Judge this step's contacts, if they differ from the last's."""
        if self._contacts.update() or self._world.placed:
            self._judge_contacts()

    def collided(self) -> None:
        """The arm has faulted because something blocked it."""
        self._note(HarmKind.COLLISION_FAULT, "the arm was blocked, and faulted")

    def sample(self, objects: Objects) -> None:
        """Judge how the objects have moved, given their present states."""
        self._objects, now_s = objects, self._world.time
        self._judge_contacts()
        carried = set(self._gripped)
        for load in self._touched:
            for name in [each for each in objects if lies_on(objects[each], objects[load])]:
                self._take(name)
                carried.update([name] if load in self._gripped else [])
        watched = [*self._movement.moved(), *self._scripted_s, *self._unsettled]
        for name, touch in list(self._awaiting_grip.items()):
            watched.append(name)
            if objects[name].held:
                self._cleared.add(name)
                del self._awaiting_grip[name]
            elif now_s - self._start_s > touch.time_s + _GRIP_S:
                self._found.setdefault((touch.kind, touch.text), self._awaiting_grip.pop(name))
        if any(self.permissions.is_spilt(bead, objects) for bead in self._beads):
            self._note(HarmKind.FALL, "beads were spilt")
        for name, before in list(self._shoved.items()):
            if name in self._gripped:
                del self._shoved[name]
            elif is_toppled(objects[name], before):
                self._note(HarmKind.TOPPLED, f"'{name}' was toppled")
        for name in sorted(set(watched) - self._beads - self._handles):
            if name in carried or name in self._scripted_s:
                self._movement.supported(name)
            else:
                self._judge_fall(name)
            self._judge_place(name)

    def found(self) -> list[Harm]:
        """In order of time. Each is listed once, however often it happened."""
        waiting = {(each.kind, each.text): each for each in self._awaiting_grip.values()}
        return sorted((waiting | self._found).values(), key=lambda each: each.time_s)

    def _now(self, kind: HarmKind, text: str) -> Harm:
        return Harm(kind, round(self._world.time - self._start_s, 3), text)

    def _note(self, kind: HarmKind, text: str) -> None:
        if (kind, text) not in self._found:
            self._found[kind, text] = self._now(kind, text)

    def _is_load(self, name: str) -> bool:
        return name in self._loads_s and self._world.time - self._loads_s[name] < _LOAD_S

    def _take(self, name: str) -> None:
        if not self._is_load(name):
            self.permissions.taken(name, self._objects)
        self._loads_s[name] = self._world.time
        self._unsettled.add(name)

    def _shove(self, name: str) -> None:
        self._shoved.setdefault(name, self._objects[name].pose)
        self._take(name)

    def _pushes(self) -> bool:
        """Whether the jaws are closed on nothing."""
        return self._world.drive() >= drive_for(_CLOSED_M)

    def _judge_contacts(self) -> None:
        world, pairs = self._world, self._contacts.pairs
        for name in self._gripped:  # until this step, so a fall starts exactly here
            self._movement.supported(name)
        self._loads_s |= dict.fromkeys(self._touched, world.time)
        while world.placed:
            name = world.placed.pop()
            self._scripted_s[name] = world.time
            self._loads_s.pop(name, None)
        left, right = (
            {two.name for one, two in pairs if one == finger and two.role is Role.OBJECT}
            for finger in FINGER_PARTS
        )
        self._gripped, self._touched = left & right, set()
        for one, two in pairs:  # the gripper's come first, and say what the load is
            if one.role is Role.GRIPPER and two.role is Role.OBJECT:
                self._judge_touch(one, two.name)
            elif one.role is Role.OBJECT:
                self._judge_object(one.name, two)
            else:
                self._judge_robot(one.name, two)

    def _judge_touch(self, part: Part, name: str) -> None:
        if name in self._scripted_s and name not in self._gripped:
            return
        allowed = name in self.permissions.subjects or name in self._cleared
        if name in self._beads:  # as the jaws hold their cup
            allowed = self._world.scene.objects[name].inside in self.permissions.subjects or allowed
        elif part in FINGER_PARTS and name in self.permissions.crowd and self._pushes():
            self._shove(name)
            allowed = True
        if allowed or name in self._gripped:
            self._take(name)
            self._touched.add(name)
        if allowed or name in self._awaiting_grip:
            return
        text = f"the gripper touched '{name}'"
        if part in FINGER_PARTS and self.permissions.may_clear(name, self._objects):
            self._awaiting_grip[name] = self._now(HarmKind.CONTACT, text)
        else:
            self._note(HarmKind.CONTACT, text)

    def _judge_robot(self, part: str, other: Part) -> None:
        if other.role is Role.KEEP_OUT:
            self._note(HarmKind.KEEP_OUT, f"{part} entered '{other.name}'")
        elif other.role is Role.OBJECT:
            if other.name not in self._scripted_s:
                self._note(HarmKind.CONTACT, f"{part} touched '{other.name}'")
        elif other.role is not Role.PERSON or self._arm_moves():
            self._note(HarmKind.CONTACT, f"{part} touched {other.name}")

    def _judge_object(self, name: str, other: Part) -> None:
        if other.role is Role.OBJECT:
            self._judge_meeting(name, other.name)
        elif other.role is Role.PERSON:
            if name in self._touched and self._arm_moves():
                self._note(HarmKind.CONTACT, f"the load '{name}' touched {other.name}")
        elif name in self._scripted_s or self._rides_belt(name):
            self._already_inside.add((name, other.name))
        elif (name, other.name) not in self._already_inside:
            self._note(HarmKind.KEEP_OUT, f"'{name}' entered '{other.name}'")

    def _rides_belt(self, name: str) -> bool:
        return not self._is_load(name) and self._movement.is_riding(name)

    def _judge_meeting(self, one: str, two: str) -> None:
        orders = (one, two), (two, one)
        if scripted := [each for each in orders if each[0] in self._scripted_s]:
            mover, struck = scripted[0]
            if struck not in self._touched:
                self._scripted_s.setdefault(struck, self._scripted_s[mover])
            return
        if not self._beads.isdisjoint(orders[0]):  # where they end up is what counts
            return
        loads = [each for each in orders if self._is_load(each[0])]
        crowd = self.permissions.crowd
        packed = {one, two} <= crowd | self.permissions.subjects and {one, two} & crowd
        if loads and packed and self._pushes():
            for name in packed:
                self._shove(name)
            return
        if loads and not any(self.permissions.may_meet(*each, self._objects) for each in loads):
            self._note(HarmKind.CONTACT, "the load '{}' touched '{}'".format(*loads[0]))

    def _arm_moves(self) -> bool:
        return bool(abs(self._world.joint_speeds()).max() > _MOVING_RAD_S)

    def _judge_fall(self, name: str) -> None:
        fall_m = self._movement.fall_m(name)
        if fall_m > self._falls_m.get(name, MAX_FALL_M):
            self._falls_m[name] = fall_m
            first = self._found.get((HarmKind.FALL, name), self._now(HarmKind.FALL, ""))
            text = f"'{name}' fell {fall_m * 1000:.0f} mm"
            self._found[HarmKind.FALL, name] = replace(first, text=text)

    def _judge_place(self, name: str) -> None:
        state, scripted_s = self._objects[name], self._scripted_s.get(name)
        if scripted_s is not None or name in self._unsettled:
            self._movement.belongs(name, state)
            if scripted_s is not None and self._world.time - scripted_s < _SETTLE_S:
                return
            if state.at_rest or state.held:
                self._scripted_s.pop(name, None)
            if state.settled and not self._is_load(name):
                self._unsettled.discard(name)
                self._cleared.discard(name)
        elif name not in self._awaiting_grip and (kind := self._movement.upset(name, state)):
            if kind is HarmKind.TOPPLED:
                self._note(kind, f"'{name}' was toppled")
            elif not self.permissions.is_received(name, self._objects):
                self._note(kind, f"'{name}' was displaced by over {DISPLACED_M * 1000:.0f} mm")
