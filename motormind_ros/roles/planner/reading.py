"""From a planner's reply to a checked plan, or to what the model asks to have explained."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from motormind_ros.core.asking import BoxReader, Rejected
from motormind_ros.core.earlier import EarlierPose
from motormind_ros.core.formatting import quoted
from motormind_ros.core.observations import Observation
from motormind_ros.core.places import Place
from motormind_ros.core.plan import Plan
from motormind_ros.roles.planner.checks import (
    check_gaps,
    check_hands,
    check_purposes,
    paired,
    to_requirement,
    to_subgoal,
    with_details,
    with_own_measures,
)
from motormind_ros.roles.planner.dialogue import checked_answer, checked_words, earlier_place
from motormind_ros.roles.planner.places import MAX_PLACES, to_place, with_required_places
from motormind_ros.roles.planner.replies import FirstPlan, Revision
from motormind_ros.roles.planner.topics import ANSWER, ASK, PLACES, Offer


@dataclass(frozen=True)
class Draft:
    """A plan, and the places of its reply, which are not measured yet."""

    plan: Plan
    places: tuple[Place, ...] = ()


@dataclass(frozen=True)
class ReplyReader:
    """Reads the replies to one request. Each method raises `Rejected`."""

    offer: Offer
    previous: Plan | None
    met: Sequence[bool]
    observation: Observation
    boxes: BoxReader | None  # None unless places are on offer
    max_subgoals: int
    numbers: Iterator[int]  # for the subgoals' ids
    earlier: Sequence[EarlierPose] = ()

    def wider_offer(self, reply: FirstPlan | Revision) -> Offer | None:
        """With what the reply needs of the index. None if it needs nothing new."""
        names = {each.strip().lower() for each in reply.needs}
        names |= {PLACES.name} if reply.places else set()
        if isinstance(reply, FirstPlan):
            names |= {each.name for each in (ANSWER, ASK) if getattr(reply, each.name)}
        if new := names & self.offer.index.keys():
            return self.offer.including(new)
        speaks = isinstance(reply, FirstPlan) and (reply.answer or reply.ask)
        if reply.needs and not (reply.subgoals or reply.look or reply.impossible or speaks):
            left = ", ".join(self.offer.index) or "nothing"
            raise Rejected(
                f"{quoted(reply.needs[0])} is not in the index, which has {left}: write [] for "
                "needs, and plan with what is explained"
            )
        return None

    def draft(self, reply: FirstPlan | Revision) -> Draft:
        """The plan that the reply holds."""
        if isinstance(reply, FirstPlan) and (reply.ask or "").strip():
            return Draft(
                Plan((), (), reply.rationale, question=checked_words(reply.ask or "", "ask"))
            )
        possible = not (reply.impossible or "").strip()
        places = self._places(reply) if possible else ()
        if isinstance(reply, FirstPlan):
            requirements = tuple(to_requirement(e, possible, places) for e in reply.requirements)
            check_gaps(requirements)
            met, written, more = [], len(requirements), reply.more
        else:
            assert self.previous is not None
            requirements, met, written, more = self.previous.requirements, list(self.met), 0, False
        if not possible:
            return Draft(Plan(requirements, (), reply.rationale, reply.impossible or ""))
        if isinstance(reply, FirstPlan) and reply.answer:
            if reply.subgoals or more or written > self.max_subgoals:
                raise Rejected(
                    f"an answer goes with no subgoals, more false and at most {self.max_subgoals} "
                    "requirements: for work before it, write null and plan that as a stage"
                )
            answer = checked_answer(reply.answer, requirements)
            return Draft(Plan(requirements, (), reply.rationale, answer=answer), places)
        if not requirements:
            raise Rejected("give at least one requirement, or say why the task is impossible")
        if max(len(reply.subgoals), written) > self.max_subgoals:
            raise Rejected(f"give at most {self.max_subgoals} subgoals and requirements")
        if more and not reply.subgoals:
            raise Rejected("a stage needs a subgoal: to wait for something, ask for a live look")
        steps = [to_subgoal(e, next(self.numbers), places, requirements) for e in reply.subgoals]
        if written:
            requirements = with_own_measures(requirements, steps)
        check_purposes(steps, requirements, met, self.offer.skills)
        check_hands(steps, self.observation.arm.hold)
        steps = with_details(paired(with_required_places(steps, requirements)), requirements)
        return Draft(Plan(requirements, tuple(steps), reply.rationale, more=more), places)

    def _places(self, reply: FirstPlan | Revision) -> tuple[Place, ...]:
        if len(reply.places) > MAX_PLACES:
            raise Rejected(f"give at most {MAX_PLACES} places")
        if self.boxes is None:
            return ()
        return tuple(
            earlier_place(each.text, each.earlier, self.earlier)
            if each.earlier
            else to_place(each, self.observation.views, self.boxes)
            for each in reply.places
        )
