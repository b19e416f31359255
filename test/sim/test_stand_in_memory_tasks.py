"""The stand-in solves a memory task from the frames and lines in the request, and only so."""

import asyncio
import functools
import json
from collections import Counter
from dataclasses import replace

import pytest
from support.logic import IDS, ScriptedMemory, arm_at, planner_of
from support.world import RIG, make_world

from motormind_ros.core.memory import Brief, Recollection
from motormind_ros.core.observations import Mount, Observation, View
from motormind_ros.core.settings import load_settings
from motormind_ros.episodes.demonstration import open_demonstration
from motormind_ros.memory.clips import FrameBuffer, footage_of
from motormind_ros.perception.camera.encoding import picture_of
from motormind_ros.roles.planner.planning import SoFar
from motormind_ros.sim.cameras import Cameras
from motormind_ros.sim.director import Director
from motormind_ros.sim.scene import load_scene
from motormind_ros.sim.stand_in import executor, locator, memory, planner
from motormind_ros.sim.stand_in.crops import whole_images
from motormind_ros.sim.stand_in.frame_lookup import FrameLookup
from motormind_ros.sim.stand_in.question import ROW, Question
from motormind_ros.sim.tasks.goals import ways_to
from motormind_ros.sim.twin.demonstration import render_demonstration, write_video

SETTINGS = load_settings({})
TASKS = load_scene("memory").tasks


class Episode:
    """A task's show or demonstration, filmed, and the table as it then is."""

    def __init__(self, task, seed, folder=None, period_s=0.6):
        self.task, self.seed, self.brief = TASKS[task].instruction, seed, Brief()
        self.world = world = make_world(f"memory:{task}", seed)
        self.cameras = Cameras(world, RIG, SETTINGS.sim)
        self.frame_lookup = FrameLookup(self.cameras)
        if world.scene.demonstration:
            cameras = Cameras(make_world(f"memory:{task}", seed), RIG, SETTINGS.sim)
            write_video(
                folder / "shown.mp4", map(self.published, render_demonstration(cameras, "scene"))
            )
            self.brief = Brief(demonstration=str(folder / "shown.mp4"))
            self.clip = open_demonstration(folder / "shown.mp4", SETTINGS.memory)
        self.first = self.view()
        if world.scene.with_variant(seed).events:
            live, director = FrameBuffer(SETTINGS.memory), Director(world)
            director.start()
            director.mission_begins()
            for frame in range(round(17 / period_s)):
                while world.time < frame * period_s:
                    for _ in range(5):
                        world.step()
                    director.tick()
                live.add(self.view())
            self.clip = live.since(0.0)

    def published(self, exposure):
        self.frame_lookup.remember(exposure)
        return exposure.rgb

    def view(self):
        bgr = self.published(self.cameras.expose("scene"))[..., ::-1]
        return View("scene", Mount.FIXED, *picture_of(bgr.copy(), 512, 85), self.world.time)

    def plan(self, so_far=None, recalled=None, guess=0, **settings):
        """By the real planner and the real choice of frames."""
        episode, chosen = self, load_settings(settings).memory
        self.images = 0

        class Remembering(ScriptedMemory):
            async def review(self, ids, gaze):
                planning._senses.now = Observation("o", arm_at(), (episode.view(),))
                return footage_of(episode.clip, gaze, chosen)

        class StandIn:
            async def ask(self, request, convert):
                text = "\n".join(part for part in request.parts if isinstance(part, str))
                views = [part for part in request.parts if isinstance(part, View)]
                episode.images += len(views)
                images = whole_images([getattr(each, "jpeg", each) for each in request.parts])
                truths = tuple(map(episode.frame_lookup.recognise, images))
                assert all(truths)
                question = Question("planner", text, truths, episode.world.scene, seed=guess)
                reply = json.dumps(planner.answer(question))
                return convert(request.reply.model_validate_json(reply))

        self.memory = Remembering(recalled)
        now = Observation("o", arm_at(), (self.first,))
        planning = planner_of(StandIn(), now, self.memory, **settings)
        so_far = so_far or SoFar(brief=self.brief if chosen.enabled else Brief())
        return asyncio.run(planning.plan(IDS, self.task, so_far))

    def is_right(self, plan):
        world, scene = self.world, self.world.scene
        (way,) = ways_to(scene.with_variant(self.seed), self.task)
        moves = [each for each in plan.subgoals if each.skill in ("place", "push")]
        if way[0].count:
            return len(moves) == plan.requirements[0].count == way[0].count
        if not moves:
            row = sorted(scene.fitting("cup"), key=lambda n: -world.object_pose(n).position[1])
            return (
                plan.subgoals[-1].target.split()[0] == ROW[row.index(scene.resolve(way[0].subject))]
            )
        made = [(*map(scene.resolve, (m.target, m.receiver)), m.skill == "push") for m in moves]
        return made == [(*map(scene.resolve, (c.subject, c.reference)), c.pushed) for c in way]


@pytest.fixture(scope="module")
def episode_of(tmp_path_factory):
    return functools.cache(lambda task: Episode(task, 100, tmp_path_factory.mktemp(task)))


@pytest.mark.parametrize("task", ["flashes", "shuffle_live", "marked", "lifted", "method", "route"])
def test_it_finds_the_answer_in_either_kind_of_footage_and_guesses_without(episode_of, task):
    episode = episode_of(task)
    assert episode.is_right(episode.plan(**{"memory.mode": "note_only"}))
    strided = episode.images
    assert episode.is_right(episode.plan())
    assert episode.images < strided
    blind = (episode.plan(guess=seed, **{"memory.enabled": False}) for seed in range(12))
    assert sum(map(episode.is_right, blind)) <= 7


def test_a_revision_goes_by_the_note_verbatim_or_summarised(episode_of):
    episode = episode_of("method")
    first = episode.plan()
    entry = f"2. planner: {json.dumps(episode.memory.decisions[-1].text)}"
    summary = rewritten("", [entry])
    for recalled in Recollection(notes=(entry,)), Recollection(summary=summary):
        again = episode.plan(SoFar(first, [False]), recalled)
        assert [each.skill for each in again.subgoals] == ["push"]
        assert episode.is_right(again) and episode.images == 1


def test_what_it_cannot_watch_it_waits_for(episode_of):
    episode = episode_of("flashes")
    wait = episode.plan(**{"memory.enabled": False}).subgoals[0]
    question = Question("executor", f'Subgoal: "{wait.text}"', (), episode.world.scene)
    assert [each["seconds"] for each in executor.answer(question)["actions"]] == [7, 7]
    after = replace(question, text=f"{question.text}\n- Measured: wait 7.0 s; wait 7.0 s.")
    assert executor.answer(after)["done"]


def rewritten(note, entries, limit=200):
    text = "\n".join([f"Word limit: {limit}", f"Previous note: {json.dumps(note)}"])
    text += "".join(f"\n- {entry}" for entry in entries)
    return memory.answer(Question("memory", text, (), load_scene("empty")))["summary"]


def delivery(colour):
    return f'6. At 4.0 s: place "put the {colour} cube in the bowl": done, "it is there"'


def test_it_stops_the_feeder_by_the_count_that_the_request_holds(episode_of):
    episode = episode_of("feeder")
    totals = tuple(f'place "{c} cube" in "bowl": 1 done, 0 not done' for c in ("red", "green"))
    one = rewritten("", [delivery("red")])
    for recalled, more in [
        (Recollection(), True),
        (Recollection(totals=totals[:1], log=(delivery("red"),)), True),
        (Recollection(totals=totals), False),
        (Recollection(summary=one), True),
        (Recollection(summary=one, notes=(delivery("green"),)), False),
        (Recollection(summary=rewritten(one, [delivery("green")], limit=20)), False),
        (Recollection(notes=('9. planner: "Now number 2 of 3."',)), False),
    ]:
        assert episode.plan(recalled=recalled).more is more, recalled


def test_the_locator_tells_look_alikes_apart_by_their_places_in_the_image(episode_of):
    episode = episode_of("shuffle_live")
    text = "Boxes: 0 to 100 at its right edge, and 0 to 100 at its bottom edge\n"
    text += "".join(f'Phrase {n}: "{place} cup"\n' for n, place in enumerate((*ROW, ROW[0]), 1))
    text += "  Note: it is expected 30% of the way across the image and 55% down."
    truth = episode.frame_lookup.recognise(episode.view().jpeg)
    reply = locator.answer(Question("locator", text, (truth,), episode.world.scene))
    assert Counter(each["label"] for each in reply["objects"]) == {"cup": 3}
    # The camera faces the robot, and the objects are listed from the image's left.
    assert [each["object"] for each in reply["choices"]] == [3, 2, 1, 1]
