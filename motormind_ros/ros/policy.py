"""Checks a graph's learned policy before anything starts, and makes its client."""

from __future__ import annotations

from importlib.util import find_spec
from typing import TYPE_CHECKING

from motormind_ros.core.errors import UsageError
from motormind_ros.core.policy.mapping import PolicyMapping, load_mapping
from motormind_ros.core.rig import Rig
from motormind_ros.core.settings.policy import PolicySettings
from motormind_ros.core.validation import nearest

if TYPE_CHECKING:
    from motormind_ros.model.openpi.client import PolicyClient


def checked_mapping(settings: PolicySettings, rig: Rig) -> PolicyMapping:
    """Raises `UsageError` unless this policy can run on this rig, whatever its server does."""
    from motormind_ros.skills.registry import plannable_skills

    known = [each.name for each in plannable_skills() if not each.goes_home]
    for name in settings.named_skills:
        if name not in known:
            raise UsageError(f"policy.skills: unknown skill {name!r:.60}; {nearest(name, known)}")
    if not (find_spec("msgpack") and find_spec("websockets")):
        raise UsageError("a learned policy needs an extra: pip install '.[policy]'")
    return load_mapping(settings.mapping, rig)


def policy_client(settings: PolicySettings, mapping: PolicyMapping) -> PolicyClient:
    """It connects when it is first asked."""
    from motormind_ros.model.openpi.client import PolicyClient

    return PolicyClient(settings, mapping)
