"""The narrower question that an objection gets: a choice among one camera's marked crops."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from motormind_ros.core.asking import MOST_IMAGES, Asker, Rejected, Request, Role
from motormind_ros.core.formatting import offset_words, quoted, short_label
from motormind_ros.core.geometry import length
from motormind_ros.core.observations import CloseUp, Crop, MarkedObject
from motormind_ros.core.plan import Ground, Objection, Requirement, ViewAnswer
from motormind_ros.core.rig import Rig
from motormind_ros.perception.tracking.tracks import key
from motormind_ros.roles.executor.image_directions import camera_directions
from motormind_ros.roles.memory_context import grounding_parts
from motormind_ros.roles.requests import fixed, labelled, listed, prompt, requirement_line
from motormind_ros.roles.verifier.consulting import Case, measured_lines
from motormind_ros.roles.verifier.replies import CloseUpReply, OmissionReply, PlacementReply

ANOTHER_SUBJECT, ANOTHER_REFERENCE = "another_subject", "another_reference"
_AGREEING = ("as_asked", "nothing_left")
UNMOVED_M = 0.02


@dataclass(frozen=True, eq=False)
class Inquiry:
    """One objection, with all that its question may show."""

    case: Case
    task: Sequence[str]  # the lines that state the task, without the requirements
    objection: Objection
    requirement: Requirement | None  # None: only which object the objection's subject is
    measured: str  # the requirement's measurement, in words
    objects: Sequence[MarkedObject]

    def tracked(self, phrase: str) -> int:
        """The number of the object that perception takes a phrase to mean; 0 if there is none."""
        return next((each.number for each in self.objects if key(phrase) in each.phrases), 0)

    @property
    def subject(self) -> int:
        counted = self.requirement and self.requirement.count is not None
        return 0 if counted else self.tracked(self.objection.requirement.subject)

    @property
    def reference(self) -> int:
        return self.tracked(self.requirement.reference) if self.requirement else 0

    def can_be_told_by(self, close_up: CloseUp) -> bool:
        """Whether this is new evidence, and shows what is in question."""
        heard = any(each.viewpoint == close_up.viewpoint for each in self.objection.answers)
        numbers = {0, *(crop.number for crop in close_up.crops)}
        return not heard and (self.subject or self.reference) in numbers


async def ask_about(
    inquiry: Inquiry, close_up: CloseUp, asker: Asker, rig: Rig
) -> ViewAnswer | None:
    """None if the model cannot tell from this close-up."""
    case, camera = inquiry.case, close_up.sheet.camera
    views = sorted(case.now.views, key=lambda view: view.camera != camera)[: MOST_IMAGES - 2]
    marks = (_mark_words(inquiry.objects[crop.number - 1], crop) for crop in close_up.crops)
    lines = [*camera_directions(rig, views, case.now.arm.pose), *listed("Marked objects", marks)]
    omission = inquiry.objection.ground is Ground.LEFT_OUT
    parts = (
        "\n".join(case.heading if omission else inquiry.task),
        *grounding_parts(case.frames),
        *labelled(fixed(case.start.views)[:1] if case.start else [], "at the start"),
        *labelled(views, "now"),
        *labelled([close_up.sheet], "close-up"),
        "\n".join([*lines, *measured_lines(case), *_question(inquiry)]),
    )
    reply = OmissionReply if omission else PlacementReply
    request = Request[CloseUpReply](Role.VERIFIER, case.ids, prompt("close_up"), parts, reply)
    return await asker.ask(request, partial(_read, inquiry, close_up))


def _mark_words(marked: MarkedObject, crop: Crop) -> str:
    where = f"{crop.left:.1%} to {crop.right:.1%} across, {crop.top:.1%} to {crop.bottom:.1%} down"
    moved = f"; moved {offset_words(marked.shift_m)}" * (length(marked.shift_m) > UNMOVED_M)
    return f"{crop.number}: {where}{moved}" + "; in the jaws" * marked.held


def _question(inquiry: Inquiry) -> list[str]:
    """Nothing in it says which object perception chose, unless the doubt is about a distance."""
    objection, requirement = inquiry.objection, inquiry.requirement
    doubt = f"Doubt, from an earlier look: {quoted(objection.evidence)}"
    if objection.ground is Ground.LEFT_OUT:
        return [doubt, "What is left to do?"]
    lines = [f"Subject: {quoted(objection.requirement.subject)}"]
    if requirement:
        lines += [f"Reference: {quoted(requirement.reference)}"] * bool(requirement.reference)
        lines.append(requirement_line(0, requirement))
    if objection.ground is Ground.OTHER_RELATION:
        lines += [doubt, f"Measured: {quoted(inquiry.measured)}"]
    return [*lines, "Which objects, and where?"]


def _read(inquiry: Inquiry, close_up: CloseUp, reply: CloseUpReply) -> ViewAnswer | None:
    assert isinstance(reply, PlacementReply | OmissionReply)
    shown = [crop.number for crop in close_up.crops]
    reference = reply.reference if isinstance(reply, PlacementReply) else 0
    if not {reply.subject, reference} <= {0, *shown}:
        raise Rejected(f"this close-up has the numbers {shown}: choose one of them, or 0")
    finding: str = reply.finding
    about = reply.subject
    if isinstance(reply, PlacementReply):
        # Choosing another object is an answer, even if the view does not show where that is.
        # What is said to be in place, though in no crop, may well be hidden there.
        hidden = inquiry.requirement and inquiry.subject and not reply.subject
        finding = "cannot_tell" if hidden and finding == "as_asked" else finding
        sure = finding != "cannot_tell"
        if inquiry.subject not in (0, reply.subject) and (reply.subject or sure):
            if _contradicts_itself(inquiry, reply):
                return None
            finding, about, reference = ANOTHER_SUBJECT, inquiry.subject, 0
        elif reference and inquiry.reference not in (0, reference):
            finding, about = ANOTHER_REFERENCE, inquiry.reference
        elif inquiry.requirement is None and reply.subject:
            finding = "as_asked"
    if finding == "cannot_tell":
        return None
    name = _name_of(about, reply)
    chosen = reference if finding == ANOTHER_REFERENCE else 0
    agrees = finding in _AGREEING
    return ViewAnswer(
        close_up.viewpoint, reply.subject, chosen, finding, agrees, name, reply.evidence
    )


def _name_of(number: int, reply: CloseUpReply) -> str:
    return short_label(reply.names[number - 1]) if 0 < number <= len(reply.names) else ""


def _contradicts_itself(inquiry: Inquiry, reply: PlacementReply) -> bool:
    """Whether it calls the tracked object by the subject's phrase, and not the one it chooses."""
    tracked, chosen = (key(_name_of(each, reply)) for each in (inquiry.subject, reply.subject))
    return tracked == key(inquiry.objection.requirement.subject) != chosen
