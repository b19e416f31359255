"""What a model answers about completion.

A judgment holds no list, and each decision in it is worded as a question, so that a judge which
answers only closed questions can fill it in.
"""

from functools import cache
from typing import Any, Literal

from pydantic import Field, create_model

from motormind_ros.core.asking import Reply


class AttemptJudgment(Reply):
    evidence: str
    done: bool = Field(description="Does the subgoal's criterion hold now?")
    plan_at_fault: bool = Field(description="Would trying the same subgoal again be useless?")


class RequirementJudgment(Reply):
    evidence: str
    met: Literal["yes", "no", "cannot_tell"] = Field(description="Does it hold now?")


class UnlistedJudgment(Reply):
    evidence: str
    missing: bool = Field(
        description="Would the task be unfinished even if every requirement held?"
    )


class TaskJudgment(Reply):
    """The base of `task_judgment`'s types."""

    def requirements(self) -> list[RequirementJudgment]:
        return [each for _, each in self if isinstance(each, RequirementJudgment)]

    def beyond(self) -> UnlistedJudgment:
        return next(each for _, each in self if isinstance(each, UnlistedJudgment))


@cache
def task_judgment(requirements: int) -> type[TaskJudgment]:
    """A key for each requirement, so that the schema itself lets none be skipped."""
    fields: dict[str, Any] = {
        f"requirement_{index}": (RequirementJudgment, ...) for index in range(requirements)
    }
    fields["unlisted"] = (UnlistedJudgment, ...)
    return create_model("TaskJudgment", __base__=TaskJudgment, **fields)


class Description(Reply):
    description: str = Field(min_length=1, max_length=4000)


class Checklist(Reply):
    checks: list[str] = Field(min_length=1, max_length=12)
