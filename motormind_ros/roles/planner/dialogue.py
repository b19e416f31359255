"""The planner's part in a conversation: answers, questions, and what earlier missions did."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated

import numpy as np
from pydantic import Field

from motormind_ros.core.asking import Rejected, Reply
from motormind_ros.core.earlier import EarlierMission, EarlierPose
from motormind_ros.core.formatting import quoted
from motormind_ros.core.places import EARLIER, Place
from motormind_ros.core.plan import Relation, Requirement
from motormind_ros.perception.localization.solid import turning
from motormind_ros.perception.pointing.destination import LONG
from motormind_ros.roles.requests import listed

_MOST_CHARACTERS = 1000
_CORNERS = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) / 2
_LEAST_TURN_RAD = math.radians(10)  # an object that was turned by less lies as it did


class Answer(Reply):
    """What to tell the user."""

    text: str
    how_many: Annotated[int, Field(ge=0, le=100)] | None = None


def checked_words(text: str, key: str) -> str:
    """Words for the user, on one line. Raises `Rejected`."""
    if not 0 < len(words := " ".join(text.split())) <= _MOST_CHARACTERS:
        raise Rejected(f"{key} must have from 1 to {_MOST_CHARACTERS} characters")
    return words


def checked_answer(answer: Answer, facts: Sequence[Requirement]) -> str:
    """Its words. Raises `Rejected` unless geometry can be asked about what they say."""
    measurable = [each for each in facts if each.relation is not Relation.OTHER]
    if not measurable:
        raise Rejected(
            "an answer needs a requirement that is measured: give each object that it speaks of "
            "one with relation at_rest, and count 0 if there is no such object"
        )
    if (number := answer.how_many) is not None:
        if number not in (each.count for each in measurable):
            raise Rejected(f"how_many is {number}: give a measured requirement with that count")
        written = [int(each) for each in re.findall(r"\d{1,9}", answer.text)]
        if written and number not in written:
            raise Rejected(f"how_many is {number}, but the answer's text has another number")
    return checked_words(answer.text, "answer")


def earlier_poses(missions: Sequence[EarlierMission]) -> list[EarlierPose]:
    """Oldest first, each with all that its object has been turned since."""
    poses = [pose for each in missions for pose in each.poses]
    return [
        replace(pose, turned_rad=sum(e.turned_rad for e in poses[at:] if e.phrase == pose.phrase))
        for at, pose in enumerate(poses)
    ]


def earlier_lines(missions: Sequence[EarlierMission]) -> list[str]:
    """What a request says of them, which is nothing in a first mission."""
    lines, poses = [], enumerate(earlier_poses(missions), 1)
    for mission in missions:
        words = f"{quoted(mission.instruction)}: {mission.outcome.value}"
        if mission.question:
            words = (
                f"{quoted(mission.instruction)}: not begun; you asked {quoted(mission.question)}"
            )
        words += f"; you answered {quoted(mission.answer)}" if mission.answer else ""
        for _, (number, pose) in zip(mission.poses, poses, strict=False):
            words += f"\n  Earlier pose {number}: {quoted(pose.phrase)} before that"
            if abs(pose.turned_rad) > _LEAST_TURN_RAD:
                way = "anticlockwise" if pose.turned_rad > 0 else "clockwise"
                words += f"; turned {abs(math.degrees(pose.turned_rad)):.0f} degrees {way} since"
        lines.append(words)
    return listed("Earlier tasks, oldest first", lines)


def earlier_place(text: str, number: int, poses: Sequence[EarlierPose]) -> Place:
    """Where and how an object stood, by its number in `earlier_lines`. Raises `Rejected`."""
    if not 1 <= number <= len(poses):
        raise Rejected(f"there is no earlier pose {number}: the request lists {len(poses)}")
    fix, turned_rad = poses[number - 1].fix, poses[number - 1].turned_rad
    (x, y, z), (long_m, wide_m, height_m) = fix.centre_m.tolist(), fix.size_m.tolist()
    # A footprint gives the heading only up to its symmetry, and the gripper's turn settles that.
    turned = abs(turned_rad) > _LEAST_TURN_RAD
    corners = _CORNERS * fix.size_m[:2] @ turning(fix.yaw_rad)
    return Place(
        text,
        heading_rad=fix.yaw_rad if turned or long_m > LONG * wide_m else None,
        turn_rad=-turned_rad if turned else None,
        point_m=(x, y, z - height_m / 2),
        normal=(0.0, 0.0, 1.0),
        outline_m=tuple((corners + fix.centre_m[:2]).ravel().tolist()),
        error_m=fix.error_m,
        method=EARLIER,
    )
