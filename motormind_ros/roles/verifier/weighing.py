"""From what was measured and what the model found to the verdict on a task.

Either can refute, and success needs both. A measured no outranks the model's yes. The model's no
stands against a measured yes, as an objection, until close-ups have refuted it.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from motormind_ros.core.formatting import quoted
from motormind_ros.core.observations import EffectKind, Measurement, SceneReport
from motormind_ros.core.places import EARLIER
from motormind_ros.core.plan import (
    Basis,
    Ground,
    Need,
    Objection,
    ObjectionState,
    Relation,
    Requirement,
    Verdict,
)
from motormind_ros.core.values import Ids, Truth
from motormind_ros.roles.verifier.disputes import (
    DOUBTS,
    dispute_words,
    index_of,
    leading_denial,
    taken_out,
)
from motormind_ros.roles.verifier.replies import RequirementJudgment, TaskJudgment

UNMEASURED = Measurement(Truth.UNKNOWN, "")
_ANSWERS = {"yes": Truth.TRUE, "no": Truth.FALSE, "cannot_tell": Truth.UNKNOWN}
_GRAVITY = (Truth.FALSE, Truth.UNKNOWN, Truth.TRUE)
_STATES = {Truth.TRUE: "holds", Truth.FALSE: "does not hold", Truth.UNKNOWN: "is not shown to hold"}


@dataclass(frozen=True)
class Findings:
    """All that is known about a task's end state."""

    ids: Ids
    requirements: Sequence[Requirement]
    report: SceneReport | None = None  # None if geometry has no say
    judgment: TaskJudgment | None = None  # None if the model was not asked, or did not answer
    objections: tuple[Objection, ...] = ()
    repairs: tuple[Requirement, ...] = ()
    stage: bool = False  # more follows, so only a no can fail it

    @property
    def measured(self) -> Sequence[Measurement]:
        return self.report.measurements if self.report else [UNMEASURED] * len(self.requirements)

    @property
    def seen(self) -> Sequence[RequirementJudgment | None]:
        return self.judgment.requirements() if self.judgment else [None] * len(self.requirements)

    @property
    def faults(self) -> list[str]:
        """The side effects that keep it from success."""
        effects = self.report.side_effects if self.report else ()
        return [each.text for each in effects if each.kind is not EffectKind.MOVED]

    @property
    def is_refuted_by_geometry(self) -> bool:
        return bool(self.faults) or any(each.truth is Truth.FALSE for each in self.measured)

    def against(self, index: int | None) -> list[Objection]:
        """The objections to one requirement or, with None, those to none in particular."""
        first = None if index is None else self.requirements.index(self.requirements[index])
        return [each for each in self.objections if index_of(each, self.requirements) == first]


def on_a_new_scene(findings: Findings) -> Findings:
    """Without the objections that close-ups refuted, since those showed the table as it was."""
    kept = (each for each in findings.objections if each.state is not ObjectionState.REFUTED)
    return replace(findings, objections=tuple(kept))


def objected(findings: Findings) -> Findings:
    """With an objection for each new no or doubt, and without the doubts that have passed."""
    if findings.report is None or findings.judgment is None:
        return findings
    objections = list(map(_without_a_requirement, findings.against(None)))
    for requirement in dict.fromkeys(findings.requirements):
        index, seen = _gravest(findings, requirement)
        ground = _ground(requirement, findings.measured[index], seen)
        standing = [each for each in findings.against(index) if _stands(each, requirement, ground)]
        # A no that close-ups have refuted is not raised again on the same scene.
        known = any(each.requirement == requirement or ground in DOUBTS for each in standing)
        if ground and not known and not (findings.stage and ground in DOUBTS):
            standing.append(Objection(findings.ids, ground, requirement, seen.evidence))
        objections += standing
    beyond = findings.judgment.beyond()
    known = any(each.ground is Ground.LEFT_OUT for each in objections)
    if beyond.missing and not (known or findings.stage):
        objections.append(
            Objection(findings.ids, Ground.LEFT_OUT, Requirement(""), beyond.evidence)
        )
    return replace(findings, objections=tuple(objections))


def _gravest(findings: Findings, requirement: Requirement) -> tuple[int, RequirementJudgment]:
    """A planner may list one requirement twice, and the model answer differently."""
    pairs = zip(findings.requirements, findings.seen, strict=True)
    said = [(n, seen) for n, (each, seen) in enumerate(pairs) if seen and each == requirement]
    return min(said, key=lambda each: _GRAVITY.index(_ANSWERS[each[1].met]))


def _stands(objection: Objection, requirement: Requirement, ground: Ground | None) -> bool:
    """`ground` is that of the model's latest answer. A doubt passes unless a close-up said no."""
    refuted = objection.state is ObjectionState.REFUTED
    if objection.ground in DOUBTS and objection.ground is not ground:
        return bool(leading_denial(objection)) and not refuted
    # That the jaws held the right object says nothing of where it is now.
    of_the_jaws = objection.requirement.relation is Relation.HELD
    same = objection.requirement == requirement or (ground is Ground.UNMEASURED and not of_the_jaws)
    return not (refuted and ground) or same


def _without_a_requirement(objection: Objection) -> Objection:
    """If a new plan has nothing on the object, the question is whether it leaves something out."""
    of_identity = objection.requirement.relation is Relation.HELD
    if of_identity or objection.ground in (Ground.LEFT_OUT, *DOUBTS):
        return objection
    return Objection(objection.ids, Ground.LEFT_OUT, Requirement(""), objection.evidence)


def _ground(
    requirement: Requirement, measured: Measurement, seen: RequirementJudgment
) -> Ground | None:
    if requirement.relation is Relation.OTHER or measured.truth is Truth.FALSE:
        return None  # only one of them can tell, or there is nothing to dispute
    if seen.met == "no" or seen.ground != "none":
        return Ground.NOT_THERE if seen.ground == "none" else Ground(seen.ground)
    if seen.met == "cannot_tell":
        return Ground.UNSEEN
    return Ground.UNMEASURED if measured.truth is Truth.UNKNOWN else None


def weigh(findings: Findings, remark: str = "", needs: Need = Need.NOTHING) -> Verdict:
    """`remark` says what else keeps it from success, and `needs` what would mend that."""
    each_one = [_finding(findings, index) for index in range(len(findings.requirements))]
    met = tuple(truth for truth, _ in each_one)
    unmet = [reason for truth, reason in each_one if truth is not Truth.TRUE]
    standing = [e for e in findings.objections if e.state is not ObjectionState.REFUTED]
    against = [*findings.faults]
    against += [dispute_words(each) for each in findings.against(None) if each in standing]
    judgment, report = findings.judgment, findings.report
    if report is None and judgment and judgment.beyond().missing and not findings.stage:
        against.append(f"the task asks for more: {quoted(judgment.beyond().evidence)}")
    done = bool(judgment and met) and not (unmet or against or standing or remark)

    effects = report.side_effects if report else ()
    moved = [each.text for each in effects if each.kind is EffectKind.MOVED]
    strays = [taken_out(e.phrase, e.receiver) for e in effects if e.kind is EffectKind.IN_RECEIVER]
    confirmed = any(each.state is ObjectionState.CONFIRMED for each in standing)
    if findings.is_refuted_by_geometry or confirmed:
        needs = Need.NOTHING
    elif needs is Need.NOTHING and Truth.FALSE not in met and (standing or Truth.UNKNOWN in met):
        needs = Need.EVIDENCE
    reasons = [*(unmet or (reason for _, reason in each_one)), *against, remark, *moved]
    return Verdict(
        findings.ids,
        done,
        "; ".join(filter(None, reasons)),
        _basis(findings, done),
        met=met,
        measured=tuple(each.truth for each in report.measurements) if report else (),
        objections=findings.objections,
        repairs=(*findings.repairs, *strays),
        needs=needs,
    )


def _basis(findings: Findings, done: bool) -> Basis:
    """A verdict is as sound as its weakest requirement."""
    if findings.is_refuted_by_geometry or (findings.report and not findings.judgment):
        return Basis.MEASURED
    measured = all(each.truth is Truth.TRUE for each in findings.measured)
    return Basis.BOTH if done and measured else Basis.MODEL


def _finding(findings: Findings, index: int) -> tuple[Truth, str]:
    measured, seen = findings.measured[index], findings.seen[index]
    objections, truth, grounds = findings.against(index), measured.truth, []
    if truth is not Truth.UNKNOWN:
        grounds.append(f"measured: {measured.evidence}")
    elif measured.evidence:
        grounds.append(f"geometry cannot tell: {measured.evidence}")
    if truth is Truth.FALSE:
        if seen and seen.met == "yes":
            grounds.append(f"the model disagrees: {quoted(seen.evidence)}")
    elif objections and seen:
        truth = min((_after(each) for each in objections), key=_GRAVITY.index)
        grounds += map(dispute_words, objections)
        if findings.requirements[index].relation is Relation.OTHER:  # no objection has its no
            truth = min(truth, _ANSWERS[seen.met], key=_GRAVITY.index)
            grounds.append(f"by the model: {quoted(seen.evidence)}")
    elif truth is Truth.UNKNOWN and seen:
        truth = _ANSWERS[seen.met]
        grounds.append(f"by the model: {quoted(seen.evidence)}")
    place = findings.requirements[index].place
    if place and place.method == EARLIER and truth is Truth.TRUE:
        truth = measured.truth  # no image shows the model where that is
    elif findings.stage and truth is Truth.UNKNOWN and not objections:
        truth = Truth.TRUE  # its subgoals have each been judged
    why = f" ({'; '.join(grounds)})" if grounds else ""
    return truth, f"{quoted(findings.requirements[index].text)} {_STATES[truth]}{why}"


def _after(objection: Objection) -> Truth:
    """Whether the requirement holds as written. It may, and yet not be what the task asks."""
    if objection.state is ObjectionState.OPEN:
        return Truth.UNKNOWN
    if objection.state is ObjectionState.REFUTED:
        return Truth.TRUE
    too_loose = leading_denial(objection)[0].finding == Ground.OTHER_RELATION.value
    # A revision cannot move a requirement's place, so a wrong one takes a new plan too.
    return Truth.TRUE if too_loose or objection.requirement.place else Truth.FALSE
