"""How a mission ends, and the named reasons for giving up."""

from enum import Enum

from motormind_ros.core.formatting import quoted
from motormind_ros.core.motion import StopCause
from motormind_ros.core.plan import Outcome
from motormind_ros.core.settings.mission import MissionSettings


class Cause(Enum):
    """Why a mission gave up."""

    TIME_BUDGET = "time_budget"
    RETRY_BUDGET = "retry_budget"
    TOKEN_BUDGET = "token_budget"
    COST_BUDGET = "cost_budget"
    UNPRODUCTIVE_LOOP = "unproductive_loop"
    UNSAFE_SCENE = "unsafe_scene"
    ABSENT_OBJECT = "absent_object"
    UNREACHABLE_OBJECT = "unreachable_object"
    IMPOSSIBLE = "impossible"
    UNVERIFIED = "unverified"
    AMBIGUOUS = "ambiguous"


class MissionEnd(Exception):
    """A mission's outcome. It is raised from wherever that is decided."""

    def __init__(
        self,
        outcome: Outcome,
        reason: str,
        cause: Cause | None = None,
        answer: str = "",
        question: str = "",
    ) -> None:
        super().__init__(reason)
        self.outcome = outcome
        self.reason = reason
        self.cause = cause
        self.answer, self.question = answer, question


def give_up(cause: Cause, reason: str) -> MissionEnd:
    """The ending `gave_up`."""
    return MissionEnd(Outcome.GAVE_UP, reason, cause)


def ambiguous(question: str) -> MissionEnd:
    """The ending of an instruction that only the user can settle."""
    reason = f"the instruction leaves a choice open, so it would ask {quoted(question)}"
    return MissionEnd(Outcome.GAVE_UP, reason, Cause.AMBIGUOUS, question=question)


def by_fault(fault: str, stop_cause: str = "") -> MissionEnd:
    """The controller latches an unsafe scene as it does a fault, but nothing is broken."""
    if stop_cause == StopCause.UNSAFE:
        return give_up(Cause.UNSAFE_SCENE, fault)
    return MissionEnd(Outcome.FAULTED, fault)


def in_full(end: MissionEnd, fault: str) -> MissionEnd:
    """With what the controller has since added to the fault that ended it, such as the error."""
    grown = end.outcome is Outcome.FAULTED and fault.startswith(end.reason)
    return MissionEnd(Outcome.FAULTED, fault) if grown else end


def overspent(tokens: int, cost_usd: float, settings: MissionSettings) -> MissionEnd | None:
    """The ending for a mission that has passed its token or cost budget, if it has."""
    if tokens > settings.max_tokens:
        return give_up(
            Cause.TOKEN_BUDGET,
            f"{tokens} tokens are over the budget of {settings.max_tokens} (mission.max_tokens)",
        )
    if cost_usd > settings.max_cost_usd:
        budget = f"${settings.max_cost_usd:g} (mission.max_cost_usd)"
        return give_up(Cause.COST_BUDGET, f"${cost_usd:.4g} is over the budget of {budget}")
    return None
