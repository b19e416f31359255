"""Counting: finds every object of a kind, and tests whether exactly so many are in a relation."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, replace

from motormind_ros.core.geometry import length
from motormind_ros.core.observations import Measurement
from motormind_ros.core.plan import Requirement
from motormind_ros.core.values import Ids, Truth
from motormind_ros.perception.camera.frame_set import FrameSet
from motormind_ros.perception.localization.finder import Hint
from motormind_ros.perception.localization.fusion import Hypothesis, hypotheses_from
from motormind_ros.perception.scene.robot_geometry import RobotGeometry
from motormind_ros.perception.tracking.association import track_of
from motormind_ros.perception.tracking.tracker import Tracker
from motormind_ros.perception.tracking.tracks import Track, key

_MOST_BOXES = 60


@dataclass(frozen=True, eq=False)
class Member:
    """One object of a counted kind."""

    name: str  # unlike the key of any phrase
    track: Track


async def find_all(
    ids: Ids, frame_set: FrameSet, robot: RobotGeometry, tracker: Tracker, kind: str
) -> list[Member]:
    """Every object of a kind. Only one on which two views agree is confirmed.

    Every view is asked, since each may see behind a different wall.
    """
    answers = await tracker.finder.ask(
        ids, frame_set, robot, frame_set.posed_frames, {kind: Hint(every=True)}
    )
    views = [each.evidence for each in answers[kind] if each.evidence]
    cameras = len(frame_set.observation.views)
    enough = min(2, cameras) if len(views) <= _MOST_BOXES else len(views)

    def tracks() -> list[Track]:
        found = hypotheses_from(views[:_MOST_BOXES], robot, not frame_set.use_depth)
        return [
            replace(track_of(each, frame_set, robot), confirmed=len(each.views) >= enough)
            for index, each in enumerate(found)
            if not any(_repeats(each, other) for other in found[:index])
        ]

    members = await asyncio.to_thread(tracks)
    return [Member(f"{key(kind)}\n{number}", each) for number, each in enumerate(members)]


def _repeats(one: Hypothesis, other: Hypothesis) -> bool:
    if set(one.located.cameras) & set(other.located.cameras):  # a view tells them apart
        return False
    apart = length(one.located.solid.centre - other.located.solid.centre)
    return apart < other.located.solid.width / 2


def measure_count(
    requirement: Requirement, members: Sequence[Member], truths: Sequence[Truth]
) -> Measurement:
    """Whether the required count holds. `truths` says whether each member is in the relation."""
    assert requirement.count is not None
    pairs = list(zip(members, truths, strict=True))
    sure = sum(truth is Truth.TRUE and member.track.confirmed for member, truth in pairs)
    most = sum(truth is not Truth.FALSE for truth in truths)
    truth = Truth.UNKNOWN
    if members and not sure <= requirement.count <= most:
        truth = Truth.FALSE
    elif sure == most == requirement.count and (members or not requirement.reference):
        truth = Truth.TRUE  # but a receiver may hide what no view has found
    found = f"{sure}" if sure == most else f"between {sure} and {most}"
    where = f"{requirement.relation.value.replace('_', ' ')} '{requirement.reference}'"
    return Measurement(
        truth,
        f"of {len(members)} '{requirement.subject}' in view, {found} are "
        + where.removesuffix(" ''"),
    )
