"""From measurements and a model's judgment to the verdict on a task.

Where geometry decides, it outranks the model, either way. Where it does not, the model decides.
"""

from collections.abc import Sequence

from motormind_ros.core.plan import Requirement, Verdict
from motormind_ros.core.scene import Measurement
from motormind_ros.core.values import Ids, Truth
from motormind_ros.core.words import quoted
from motormind_ros.roles.completion_replies import RequirementJudgment, TaskJudgment

UNMEASURED = Measurement(Truth.UNKNOWN, "")
_ANSWERS = {"yes": Truth.TRUE, "no": Truth.FALSE, "cannot_tell": Truth.UNKNOWN}
_STATES = {Truth.TRUE: "holds", Truth.FALSE: "does not hold", Truth.UNKNOWN: "is not shown to hold"}


def weigh(
    ids: Ids,
    requirements: Sequence[Requirement],
    measurements: Sequence[Measurement],
    judgment: TaskJudgment | None,
    remark: str = "",
) -> Verdict:
    """`measurements` is empty if geometry has no say. `remark` is why there is no judgment."""
    measured = measurements or [UNMEASURED] * len(requirements)
    seen = judgment.requirements() if judgment else [None] * len(requirements)
    findings = [_finding(*each) for each in zip(requirements, measured, seen, strict=True)]
    met = tuple(truth for truth, _ in findings)
    unmet = [reason for truth, reason in findings if truth is not Truth.TRUE]
    reasons = unmet or [reason for _, reason in findings]
    done = not unmet and bool(requirements or judgment)

    truths = {each.truth for each in measured}
    overruled = any(map(_disagree, measured, seen))
    if Truth.FALSE in truths:
        basis = "measured"
    elif truths != {Truth.TRUE}:
        basis = "model"  # a verdict is as sound as its weakest requirement
    else:
        basis = "both" if judgment and not overruled else "measured"

    if judgment and judgment.beyond().missing and done:
        more = f"the task asks for more: {quoted(judgment.beyond().evidence)}"
        if overruled:  # a model that has just misread the scene will repeat itself here
            reasons.append(f"the overruled model also says that {more}")
        else:
            done, basis, reasons = False, "model", [f"every requirement holds, but {more}"]
    return Verdict(
        ids,
        done,
        "; ".join(filter(None, [*reasons, remark])),
        basis,
        met=met,
        measured=tuple(each.truth for each in measurements),
    )


def _disagree(measured: Measurement, seen: RequirementJudgment | None) -> bool:
    return seen is not None and {measured.truth, _ANSWERS[seen.met]} == {Truth.TRUE, Truth.FALSE}


def _finding(
    requirement: Requirement, measured: Measurement, seen: RequirementJudgment | None
) -> tuple[Truth, str]:
    truth, grounds = measured.truth, []
    if truth is not Truth.UNKNOWN:
        grounds.append(f"measured: {measured.evidence}")
        if seen and _disagree(measured, seen):
            grounds.append(f"the model disagrees: {quoted(seen.evidence)}")
    else:
        if seen:
            truth = _ANSWERS[seen.met]
            grounds.append(f"by the model: {quoted(seen.evidence)}")
        if measured.evidence:
            grounds.append(f"geometry cannot tell: {measured.evidence}")
    why = f" ({'; '.join(grounds)})" if grounds else ""
    return truth, f"{quoted(requirement.text)} {_STATES[truth]}{why}"
