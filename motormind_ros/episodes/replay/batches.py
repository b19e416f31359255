"""Today's envelope, on each batch that the recorded controller judged."""

from collections.abc import Iterator

import numpy as np

from motormind_ros.arm.chain import Chain
from motormind_ros.core.envelope import Envelope, Stance
from motormind_ros.core.envelope_sizes import Refusal
from motormind_ros.core.geometry import length
from motormind_ros.core.motion import BatchStatus, Payload
from motormind_ros.core.rig import Rig
from motormind_ros.core.settings import Settings
from motormind_ros.core.values import Truth
from motormind_ros.episodes.replay.differences import Changed, Difference
from motormind_ros.episodes.replay.reel import Reel, Sent

CONTROLLER = "controller"


def rechecked(reel: Reel, rig: Rig, settings: Settings) -> Iterator[Difference | None]:
    """For each batch, how the verdict differs, or None if it does not."""
    envelope = Envelope(rig, settings, Chain(rig))
    # A batch too long to be read is published only as a result.
    results = [each for each in reel.results if each.value.requested]
    carried: Payload | None = None
    for number, sent in enumerate(reel.sent, 1):
        ended = next((each for each in results if each.value.ids == sent.batch.ids), None)
        if ended is None or not sent.states:
            continue
        results.remove(ended)
        result = ended.value
        asked = any(sent.time_s <= time_s <= ended.time_s for time_s in reel.approvals)
        accepted = bool(result.accepted) or asked
        if not accepted and result.status is not BatchStatus.REFUSED:
            continue  # it was void before the envelope saw it
        stance = _stance(sent, carried)
        carried = stance.payload if result.executed else carried
        try:
            envelope.check(sent.batch.primitives, stance)
            refusal = ""
        except Refusal as error:
            refusal = error.message
        if accepted == (not refusal):
            yield None
        else:
            was = "accepted" if accepted else f"refused: {result.reason}"
            change = Changed("envelope", was, f"refused: {refusal}" if refusal else "accepted")
            yield Difference(CONTROLLER, sent.time_s, f"batch {number}", "differs", (change,))


def _stance(sent: Sent, carried: Payload | None) -> Stance:
    """From the state nearest to the batch's start, since topics arrive in no fixed order."""
    start = sent.batch.start
    arm = min(
        reversed(sent.states),
        key=lambda each: round(sum(map(length, start.offset_to(each.pose))), 4),
    )
    payload = sent.batch.payload or (carried if arm.hold is Truth.TRUE else None)
    return Stance(arm.pose, np.array(arm.joints_rad), arm.opening_m, payload)
