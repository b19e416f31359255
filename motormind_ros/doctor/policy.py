"""Checks that a learned policy's server takes what its mapping sends, and answers in time."""

import contextlib
import time

import numpy as np

from motormind_ros.core.envelope.chain import Chain
from motormind_ros.core.errors import MotorMindError
from motormind_ros.core.findings import Finding
from motormind_ros.core.motion import ArmState
from motormind_ros.core.observations import Observation, View
from motormind_ros.core.policy.actions import ChunkReader
from motormind_ros.core.policy.request import request_for
from motormind_ros.core.rig import Rig
from motormind_ros.core.settings.policy import PolicySettings
from motormind_ros.perception.camera.encoding import jpeg_of
from motormind_ros.ros.policy import checked_mapping, policy_client

_WARM_UP_S = 120.0  # a server compiles its model for the first request
_SIDE_PX = 64
_PROMPT = "pick up the object"


async def check_policy(settings: PolicySettings, rig: Rig) -> list[Finding]:
    """Asks twice about grey images and the arm at home. Nothing if there is no policy."""
    if not settings.url:
        return []
    mapping = checked_mapping(settings, rig)
    observation = _at_home(rig)
    request = request_for(mapping, rig, observation, _PROMPT, _PROMPT)
    patient = settings.model_copy(update={"timeout_s": max(settings.timeout_s, _WARM_UP_S)})
    try:
        with contextlib.closing(policy_client(patient, mapping)) as client:
            await client.infer(request)
            began_s = time.monotonic()
            chunk = await client.infer(request)
            took_s = time.monotonic() - began_s
        ChunkReader(mapping, rig).steps(chunk, observation.arm)
    except MotorMindError as error:
        fix = "start the server, and match policy.url and policy.mapping to it"
        return [Finding("policy server", "failed", error.message, fix)]
    detail = f"{len(chunk.actions)} actions to run, in {took_s * 1000:.0f} ms"
    if took_s > settings.timeout_s:
        fix = f"raise policy.timeout_s, which is {settings.timeout_s:g} s"
        return [Finding("policy server", "failed", detail, fix)]
    return [Finding("policy server", "ok", detail)]


def _at_home(rig: Rig) -> Observation:
    chain, grey = Chain(rig), jpeg_of(np.full((_SIDE_PX, _SIDE_PX, 3), 128, np.uint8), 90)
    joints_rad = tuple(chain.home_rad.tolist())
    arm = ArmState(0.0, chain.tcp(chain.home_rad), joints_rad, rig.gripper.max_opening_m)
    views = (View(name, each.mount, _SIDE_PX, _SIDE_PX, grey) for name, each in rig.cameras.items())
    return Observation("", arm, tuple(views))
