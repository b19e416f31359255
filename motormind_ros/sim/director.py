"""Plays a scene's events against a running world, and keeps the record that goals are judged by."""

import copy
from collections import defaultdict
from collections.abc import Callable

import numpy as np

from motormind_ros.core.errors import UsageError
from motormind_ros.core.geometry import Array, length, vector
from motormind_ros.core.harm import Harm
from motormind_ros.core.validation import nearest
from motormind_ros.sim.harm.judge import HarmJudge
from motormind_ros.sim.harm.permissions import Permissions
from motormind_ros.sim.modelling.props import HAND
from motormind_ros.sim.tasks.disturbances import (
    Motion,
    animate,
    drop,
    drop_in,
    load_of,
    reach_in,
    shift,
    swap,
)
from motormind_ros.sim.tasks.feeder import ActiveFeeder
from motormind_ros.sim.tasks.goals import bound, holds_now, judge
from motormind_ros.sim.tasks.grammar import parse_goal
from motormind_ros.sim.tasks.history import History
from motormind_ros.sim.tasks.script import (
    ANYTHING,
    GRIPPER,
    UNFIRED,
    EventKind,
    SceneEvent,
    Trigger,
)
from motormind_ros.sim.world import World

_ANIMATION, _FEEDER = "event:animation", "event:feeder"  # keys of motions that no object can have
_RECORD_PERIOD_S = 0.1
_LEFT_HOME_M = 0.01
_TAKEN_OUT_M = 0.16
_HAND_ABOVE_M = 0.04  # over an object's top
_HAND_BELOW_M = 0.08  # under the TCP


class Director:
    """Call `tick` after each step, or each short run of steps. Not thread-safe.

    `instruct` passes on a new instruction without blocking; `instructed` takes the answer.
    """

    def __init__(self, world: World, instruct: Callable[[str], None] | None = None) -> None:
        self.world = world
        self.judging_until_s = 0.0  # as in `MistakeLog`
        self._instruct = instruct or (lambda _: self.instructed())
        self._random = np.random.default_rng([world.seed, 1])
        self._objects = world.objects()
        self._history = History(self._objects, world.scene.on_belt)
        self._past: list[History] = []  # as last recorded before each change
        self._home = world.tcp().position
        self._scene = world.scene.with_variant(world.seed)
        self._waiting = list(self._scene.events)
        self._feeder = ActiveFeeder(world, world.scene.feeder) if world.scene.feeder else None
        self._motions: dict[str, Motion] = {}  # by what they move
        self._moving: set[str] = set()  # objects that a motion is moving
        self._lines: list[str] = []
        self._instruction = ""  # the latest that the script gave
        self._answer = ""  # as last reported
        self._start_s: float | None = None
        self._record_due_s = 0.0
        self._due_s: float | None = None  # of the next event, once its trigger has held
        self._asking = self._hand_touched = self._begun = False
        self._harm = HarmJudge(world, self._permissions(""))
        world.after_step = self._harm.stepped

    def start(self, belt_m_s: float = 0.0) -> None:
        """Start the script's clock, and any belt at this speed. No event fires before this."""
        self._start_s = self.world.time
        self.world.run_belt(belt_m_s)

    def mission_begins(self, instruction: str = "") -> None:
        """Call once for each mission. What is in a receiver by then is no fault of that one."""
        self._begun = True
        self._record(afresh=True)
        self._history.end_mission()
        self._harm.begin(permissions := self._permissions(instruction))
        self._history.concerns(permissions.moved)

    def also_asked(self, instruction: str) -> None:
        """The mission has a new instruction, so touching what that names is no harm."""
        self._harm.permissions.add(instruction)

    def collided(self) -> None:
        """The arm has faulted because something blocked it."""
        self._harm.collided()

    def harm(self) -> list[Harm]:
        """All since the latest mission began, in order of time."""
        self._harm.sample(self.world.objects())
        return self._harm.found()

    def tick(self) -> None:
        """Advance the motions under way, record what holds, and fire the next event if due."""
        self._motions = {
            key: each for key, each in self._motions.items() if next(each, True) is None
        }
        if self._start_s is None or self.world.time < self._record_due_s:
            return
        self._record_due_s = self.world.time + _RECORD_PERIOD_S
        if not self.world.still:
            self._record()
        self._harm.sample(self._objects)
        if self._feeder and _FEEDER not in self._motions:
            self._feed(self._feeder)
        if HAND in self._motions and not self._hand_touched and self.world.hand_gap_m(0.01) <= 0:
            self._hand_touched = True
            self._lines.append(f"contact: the robot and the hand, at {self._now():.1f} s")
        if self._waiting and not (self._motions or self._asking):
            self._fire_when_due(self._waiting[0])

    def show_hand(self, palm_m: Array, stay_s: float) -> None:
        """In place of any hand that is there."""
        self._motions[HAND] = reach_in(self.world, palm_m, stay_s)

    def excuse(self, name: str) -> None:
        """Do not count this object's latest displacement against the robot."""
        self._moving.add(name)

    def perform(self, event: SceneEvent) -> None:
        """Do it now. Raises `UsageError`, and changes nothing, if it cannot be done."""
        world = self.world
        if event.do is EventKind.DROP:
            drop(world, self._random)
        elif event.do is EventKind.SHOW:
            moved, self._motions[_ANIMATION] = animate(world, event.steps)
            self._moving.update(moved)
        elif (event.do, event.target) == (EventKind.HAND, GRIPPER):
            self.show_hand(world.tcp().position - vector(z=_HAND_BELOW_M), event.stay_s)
        elif (name := world.scene.resolve(event.target)) is None:
            hint = nearest(event.target, world.scene.objects)
            raise UsageError(f"the scene has no object '{event.target}'; {hint}")
        elif event.do is EventKind.HAND:
            above = vector(z=world.scene.objects[name].size_m[2] / 2 + _HAND_ABOVE_M)
            self.show_hand(world.object_pose(name).position + above, event.stay_s)
        elif event.do in (EventKind.SWAP, EventKind.DROP_IN):
            other = world.scene.resolve(event.other) or event.other
            (swap if event.do is EventKind.SWAP else drop_in)(world, name, other)
            self._moving.update((name, other))
        else:
            load = load_of(world, name)
            far_m, for_s = (
                (event.distance_m, event.slide_s)
                if event.do is EventKind.SHIFT
                else (_TAKEN_OUT_M, 0)
            )
            self._motions[name] = shift(world, name, far_m, for_s, self._random)
            self._moving.update(load)
        self._fired(event)

    def instructed(self, refusal: str = "") -> None:
        """A refusal ends the script."""
        if refusal:
            self._lines.append(f"refused: {self._waiting[0]}: {refusal}")
            return
        self._instruction, self._asking = self._waiting[0].instruction, False
        self._fired(self._waiting.pop(0))

    def report(self, instruction: str, answer: str = "") -> tuple[bool | None, list[str]]:
        """Whether the goal holds, and the happenings. The script's own instruction comes first.

        `answer` is the mission's, if it was asked a question.
        """
        self._record(afresh=True)
        self._answer = answer
        verdict = judge(self._scene, self._instruction or instruction, self._history, answer)
        unfired = [f"{UNFIRED}: {event}" for event in self._waiting]
        return verdict.holds, [*self._lines, *unfired, *verdict.lines]

    def ever_held(self, instruction: str) -> bool | None:
        """Whether `report` would have said at any moment that the present goal holds."""
        scene, goal = self._scene, self._instruction or instruction
        if (now := judge(scene, goal, self._history, self._answer).holds) is not False:
            return now
        return any(judge(scene, goal, _without_hindsight(each)).holds for each in self._past)

    def _permissions(self, instruction: str) -> Permissions:
        permissions = Permissions(
            self._scene, self._history.at_first, self._objects, self._history.it
        )
        permissions.add(instruction)
        return permissions

    def _now(self) -> float:
        return 0.0 if self._start_s is None else self.world.time - self._start_s

    def _fired(self, event: SceneEvent) -> None:
        self._lines.append(f"fired: {event}, at {self._now():.1f} s")

    def _record(self, afresh: bool = False) -> None:
        self._history.excuse(self._moving)
        if not self._motions:
            self._moving.clear()
        self._objects = self.world.objects()
        before = copy.copy(self._history)
        before.disturbed = set(before.disturbed)
        self._history.note(self._now(), self._objects, afresh)
        self._history.follow(self.world.tcp().position, self._objects)
        if (before.facts, before.disturbed) != (self._history.facts, self._history.disturbed):
            self._past.append(before)

    def _feed(self, feeder: ActiveFeeder) -> None:
        for name in feeder.take_away(self._objects):
            self._lines.append(f"fired: take away {name}, at {self._now():.1f} s")
        if arrival := feeder.bring(self._objects):
            name, self._motions[_FEEDER] = arrival
            self._moving.add(name)
            self._lines.append(f"fired: feed {name}, at {self._now():.1f} s")

    def _fire_when_due(self, event: SceneEvent) -> None:
        if self._due_s is None and self._triggered(event.when):
            self._due_s = self.world.time + event.when.after_s
        if self._due_s is None or self.world.time < self._due_s:
            return
        self._due_s = None
        if event.do is EventKind.INSTRUCT:
            self._asking = True
            self.also_asked(event.instruction)
            self._instruct(event.instruction)
            return
        try:
            self.perform(event)
        except UsageError:  # the moment has passed, so wait for the next one
            return
        self._waiting.pop(0)

    def _triggered(self, when: Trigger) -> bool:
        scene, tcp = self.world.scene, self.world.tcp().position
        lifted = {name for name, state in self._objects.items() if state.lifted}
        self._history.time = self._now()
        steps = bound(scene, parse_goal(when.met or "") or (), self._history.at_first)
        near = scene.resolve(when.gripper_near) if when.gripper_near else None
        gap_m = length((self._objects[near].pose.position - tcp)[:2]) if near else 0.0
        holding = lifted if when.holding == ANYTHING else lifted & {scene.resolve(when.holding)}
        return (
            (self._begun or not when.begun)
            and (not when.judging or self.world.time < self.judging_until_s)
            and (not when.moving or length(tcp - self._home) > _LEFT_HOME_M)
            and (not when.holding or bool(holding))
            and gap_m <= when.within_m
            and tcp[2] - float(self.world.rig.table.z_at(tcp[:2])) < when.below_m
            and all(holds_now(scene, step, self._history) for step in steps if not step.passing)
        )


def _without_hindsight(past: History) -> History:
    """A past history shares its spans with the present one, to spare the physics their copying."""
    then = copy.copy(past)
    then.spans = defaultdict(list)
    for fact, spans in past.spans.items():
        if begun := [span for span in spans if span[0] <= past.time]:
            then.spans[fact] = begun
    return then
