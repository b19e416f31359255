"""Whether each configured model is fit to drive the arm, and with which settings."""

from collections.abc import AsyncIterator
from dataclasses import dataclass, field, replace
from typing import Any

from motormind_ros.core.asking import MOST_IMAGES, Role
from motormind_ros.core.errors import MotorMindError
from motormind_ros.core.findings import Finding
from motormind_ros.core.settings import Settings
from motormind_ros.core.settings.model import Endpoint, ModelSettings
from motormind_ros.model.client import unset
from motormind_ros.model.model_checks import ModelChecks
from motormind_ros.model.prober import Prober, Remedied
from motormind_ros.model.server_checks import ServerChecks

_OPTIONAL = (Role.DESCRIBER, Role.JUDGE)  # only the two-stage completion routes ask them
_TEXT_ONLY = {Role.MEMORY, Role.JUDGE}
_REMEMBERING = {Role.PLANNER, Role.EXECUTOR, Role.VERIFIER, Role.DESCRIBER}


@dataclass
class ModelReport:
    """The findings, of which each endpoint's last says fit or unfit, and the settings to use."""

    findings: list[Finding] = field(default_factory=list)
    recommended: dict[str, Any] = field(default_factory=dict)  # by dotted name

    @property
    def fit(self) -> bool:
        """Whether every model is fit once it has the recommended settings."""
        return not any(map(_stands, self.findings))

    def once_applied(self) -> list[Finding]:
        """The findings as they are with the recommended settings."""
        return [
            Finding(each.subject, "ok", f"{each.detail} (done: {each.fix})")
            if isinstance(each, Remedied)
            else each
            for each in self.findings
        ]


async def probe(settings: Settings, cameras: int = 0) -> ModelReport:
    """Examines each distinct endpoint once. `cameras` counts the rig's, if there is one."""
    model = settings.model
    groups: dict[Endpoint, list[Role]] = {}
    for role in Role:
        endpoint = model.endpoint(role)
        if role not in _OPTIONAL or endpoint.name or endpoint.base_url:
            groups.setdefault(_as_sent(endpoint), []).append(role)
    report = ModelReport()
    for endpoint, roles in groups.items():
        alone = len(groups) == 1
        if missing := unset(endpoint):
            findings = [Finding("", "failed", "unfit: no model is set", f"set {missing}")]
        else:
            prober = Prober(model, roles)
            findings = await _examine(prober, settings, cameras)
            recommended = _by_dotted_name(prober, model, alone)
            findings.append(_verdict(endpoint, findings, recommended))
            report.recommended |= recommended
        title = "model" if alone else f"model ({', '.join(role.value for role in roles)})"
        report.findings += [
            replace(each, subject=f"{title} {each.subject}".strip()) for each in findings
        ]
    return report


def _as_sent(endpoint: Endpoint) -> Endpoint:
    """Without the settings that cannot change what a probe finds."""
    return replace(
        endpoint,
        timeout_s=0,
        connect_timeout_s=0,
        tries=0,
        retries=0,
        max_tokens=0,
        input_usd_per_mtok=None,
        cached_usd_per_mtok=None,
        output_usd_per_mtok=None,
    )


def _stands(finding: Finding) -> bool:
    return finding.status == "failed" and not isinstance(finding, Remedied)


async def _examine(prober: Prober, settings: Settings, cameras: int) -> list[Finding]:
    findings = []
    try:
        async for finding in _checks(prober, settings, cameras):
            findings.append(finding)
    except MotorMindError as error:
        findings.append(Finding("endpoint", "failed", error.message))
    return findings


async def _checks(prober: Prober, settings: Settings, cameras: int) -> AsyncIterator[Finding]:
    """The server first, so that none of its faults is laid to the model."""
    server, model, roles = ServerChecks(prober), ModelChecks(prober), prober.roles
    if prober.endpoint().profile == "jev":  # it answers closed questions, and nothing else
        yield await model.reading()
        yield await model.speed()
        return
    most = max(MOST_IMAGES, cameras)
    sees = not _TEXT_ONLY.issuperset(roles)
    for check in [server.endpoint, server.picture] if sees else [server.endpoint]:
        async for finding in check():
            yield finding
            if _stands(finding):
                return
    if sees:
        yield await model.sight()
        yield await model.pictures(most)
    if settings.memory.most_frames and not _REMEMBERING.isdisjoint(roles):
        yield await model.frames(most + settings.memory.most_frames)
    if Role.LOCATOR in roles:  # no other role writes boxes
        yield await model.boxes()
    yield await model.schema()
    yield await model.speed()
    yield await model.cap()
    async for finding in server.schemas(settings.mission.max_subgoals):
        yield finding


def _by_dotted_name(prober: Prober, model: ModelSettings, alone: bool) -> dict[str, Any]:
    """A change is shared if the endpoint is, and no role's own value would hide it."""
    named = {}
    for name, value in prober.changes.items():
        if alone and not any(name in model.overridden(role) for role in prober.roles):
            named[f"model.{name}"] = value
        else:
            named |= {f"model.{role.value}.{name}": value for role in prober.roles}
    for role, changes in prober.role_changes.items():
        named |= {f"model.{role.value}.{name}": value for name, value in changes.items()}
    return named


def _verdict(endpoint: Endpoint, findings: list[Finding], recommended: dict[str, Any]) -> Finding:
    flags = " ".join(f"-p {name}:={value}" for name, value in recommended.items())
    model = f"'{endpoint.name}' at {endpoint.base_url}"
    if failed := [each.subject for each in findings if _stands(each)]:
        detail = f"unfit: {model} failed {', '.join(failed)}"
        if failed == ["endpoint"]:
            detail += ", which is a fault of the address, the key or the server, not of the model"
        return Finding("", "failed", detail, f"apply the fixes above{flags and f', with {flags}'}")
    if any(each.status == "failed" for each in findings):
        return Remedied("", "failed", f"fit only with other settings: {model}", f"use {flags}")
    return Finding("", "ok", f"fit: {model}{flags and f'; use {flags}'}")
