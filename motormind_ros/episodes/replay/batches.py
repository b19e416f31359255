"""Today's envelope, on each batch that the recorded controller judged."""

from collections.abc import Iterator

import numpy as np

from motormind_ros.core.envelope.chain import Chain
from motormind_ros.core.envelope.check import ArmPosture, Envelope
from motormind_ros.core.envelope.sizes import Refusal
from motormind_ros.core.geometry import length
from motormind_ros.core.motion import BatchStatus, Payload
from motormind_ros.core.rig import Rig
from motormind_ros.core.settings import Settings
from motormind_ros.core.values import Truth
from motormind_ros.episodes.replay.differences import Changed, Difference
from motormind_ros.episodes.replay.index import ReplayIndex, Sent

CONTROLLER = "controller"


def rechecked(
    replay_index: ReplayIndex, rig: Rig, settings: Settings
) -> Iterator[Difference | None]:
    """For each batch, how the verdict differs, or None if it does not."""
    envelope = Envelope(rig, settings, Chain(rig))
    # A batch too long to be read is published only as a result.
    results = [each for each in replay_index.results if each.value.requested]
    carried: Payload | None = None
    for number, sent in enumerate(replay_index.sent, 1):
        ended = next((each for each in results if each.value.ids == sent.batch.ids), None)
        if ended is None or not sent.states:
            continue
        results.remove(ended)
        result = ended.value
        asked = any(sent.time_s <= time_s <= ended.time_s for time_s in replay_index.approvals)
        accepted = bool(result.accepted) or asked
        if not accepted and result.status is not BatchStatus.REFUSED:
            continue  # it was void before the envelope saw it
        posture = _posture(sent, carried)
        carried = posture.payload if result.executed else carried
        try:
            envelope.check(sent.batch.primitives, posture)
            refusal = ""
        except Refusal as error:
            refusal = error.message
        if accepted == (not refusal):
            yield None
        else:
            was = "accepted" if accepted else f"refused: {result.reason}"
            change = Changed("envelope", was, f"refused: {refusal}" if refusal else "accepted")
            yield Difference(CONTROLLER, sent.time_s, f"batch {number}", "differs", (change,))


def _posture(sent: Sent, carried: Payload | None) -> ArmPosture:
    """From the state nearest to the batch's start, since topics arrive in no fixed order."""
    start = sent.batch.start
    arm = min(
        reversed(sent.states),
        key=lambda each: round(sum(map(length, start.offset_to(each.pose))), 4),
    )
    payload = sent.batch.payload or (carried if arm.hold is Truth.TRUE else None)
    joints, batch = np.array(arm.joints_rad), sent.batch
    return ArmPosture(arm.pose, joints, arm.opening_m, payload, batch.scene, batch.touches)
