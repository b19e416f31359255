"""Each role's system prompt and every type of reply that it asks for, for doctor to send."""

from motormind_ros.core.asking import Reply, Role
from motormind_ros.roles.executor.actions import EarlyProposal, Proposal
from motormind_ros.roles.locator import ListReply, LocatorReply
from motormind_ros.roles.memory import Summary
from motormind_ros.roles.monitor import Alert
from motormind_ros.roles.planner import replies as planner
from motormind_ros.roles.planner.topics import Offer
from motormind_ros.roles.requests import prompt
from motormind_ros.roles.verifier.replies import (
    AttemptJudgment,
    Checklist,
    Description,
    OmissionReply,
    PlacementReply,
    task_judgment,
)
from motormind_ros.skills.registry import plannable_skills


def reply_types(requirements: int) -> dict[Role, tuple[type[Reply], ...]]:
    """The types at their largest, for a plan that has this many requirements."""
    judgments = AttemptJudgment, task_judgment(requirements)
    return {
        Role.PLANNER: planner.reply_types(_whole_offer()),
        Role.LOCATOR: (LocatorReply, ListReply),
        Role.EXECUTOR: (Proposal, EarlyProposal),
        Role.MONITOR: (Alert,),
        Role.VERIFIER: (*judgments, Checklist, PlacementReply, OmissionReply),
        Role.MEMORY: (Summary,),
        Role.DESCRIBER: (Description,),
        Role.JUDGE: judgments,
    }


def system_prompt(role: Role) -> str:
    """The role's main prompt."""
    if role is Role.PLANNER:
        return planner.system_prompt(_whole_offer())
    return prompt(role.value)


def _whole_offer() -> Offer:
    return Offer(plannable_skills(), follows_up=True).whole()
