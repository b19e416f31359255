"""A collision or a refusal is placed, and traced to the measurement that it rests on."""

import numpy as np
import pytest
from support.bags import CUBE, DOWN, collision, slab, story, with_changes, write_bag

from motormind_ros.core.geometry import Pose, vector
from motormind_ros.core.motion import Batch, BatchResult, BatchStatus, Payload
from motormind_ros.core.observations import Survey
from motormind_ros.core.plan import MissionResult, Outcome, Verdict
from motormind_ros.core.scene.model import Obstruction, SceneModel, SceneObject
from motormind_ros.core.scene.voxels import encode
from motormind_ros.episodes.episode import load_episodes
from motormind_ros.episodes.failure_attribution import clues, culprit
from motormind_ros.episodes.fault_source import Part
from motormind_ros.episodes.incidents.explanation import explain
from motormind_ros.episodes.incidents.incident import incidents

NONE = np.zeros((0, 3))
CAN = Payload("can", Pose(vector(z=0.02)), vector(0.03, 0.03, 0.04))  # it ends 40 mm past the TCP


def scene(occupied=NONE, unseen=NONE):
    jar = SceneObject("jar", Pose(vector(0.4, 0.075, 0.06)), vector(0.02, 0.02, 0.14))
    return SceneModel("e1", 0.0, encode(occupied, unseen), (jar,))


# The TCP stops 70 mm above the table, and the palm begins 55 mm above it.
@pytest.mark.parametrize(
    ("known", "payload", "part", "words"),
    [
        (scene(slab(0.4, 0.075, 0.102)), None, Part.GROUNDING, 'palm had 22 mm to go to "jar"'),
        (scene(slab(0.4, 0.075, 0.126)), None, Part.CONTROLLER, "the check let a collision pass"),
        (scene(), CAN, Part.GROUNDING, 'to the table. Look at the size of the payload "can"'),
        (None, None, Part.GROUNDING, 'Look at the pose of "blue cube'),
        (SceneModel("e1", 0.0, "1:damaged:"), CAN, Part.GROUNDING, "payload had 28 mm to go"),
    ],
    ids=["measured too low", "known", "payload", "released bag", "damaged scene"],
)
def test_a_collision_points_at_what_lay_ahead_as_measured(tmp_path, known, payload, part, words):
    (episode,) = load_episodes(write_bag(tmp_path, collision(known, payload)))
    found = culprit(clues(episode))
    assert (found.part, found.link) == (part, "motion-1")
    assert words in found.text


def test_a_collision_with_nothing_that_was_measured_says_that_depth_missed_it(tmp_path):
    (episode,) = load_episodes(write_bag(tmp_path, collision(scene(), stop_m=0.1)))
    assert "Depth missed the obstacle" in culprit(clues(episode)).text


@pytest.mark.parametrize(
    ("obstacle", "unseen", "words"),
    [
        ("jar", False, 'the depth of "jar"'),
        ("", True, "No camera has seen"),
        ("into the keep-out box", False, "the rig file"),
    ],
)
@pytest.mark.parametrize("refuser", [BatchResult, Survey])
def test_a_refusal_says_what_it_rests_on(tmp_path, refuser, obstacle, unseen, words):
    met = Obstruction("it would hit", "palm", obstacle, CUBE, Pose(CUBE, DOWN), unseen)
    own = {"status": BatchStatus.REFUSED} if refuser is BatchResult else {"scene": scene()}
    changes = {
        refuser: own | {"obstruction": met},
        Verdict: {"done": False},
        MissionResult: {"outcome": Outcome.GAVE_UP},
    }
    values = with_changes(with_changes(story(), changes), {Batch: {"scene": scene()}})
    (episode,) = load_episodes(write_bag(tmp_path, values))
    (incident,) = incidents(episode)
    assert words in explain(incident).text
    assert culprit(clues(episode)).link == incident.link
    assert incident.planned_m[[0, -1]] == pytest.approx(np.array([CUBE + vector(z=0.1), CUBE]))
